#include "rig.h"

#include <arpa/inet.h>
#include <poll.h>
#include <unistd.h>

#include <chrono>
#include <stdexcept>
#include <utility>

#include "verbs/library.h"

namespace verbslab::test {
namespace {

constexpr int kRxeGidIndex = 1;
constexpr int kQuietMs = 150;

std::string notes;
uint8_t ends_made = 0;

#define NAME_CASE(prefix, name) \
  case prefix##name:            \
    return #name

std::string name_of(ibv_wc_status status) {
  switch (status) {
    NAME_CASE(IBV_WC_, LOC_LEN_ERR);
    NAME_CASE(IBV_WC_, LOC_QP_OP_ERR);
    NAME_CASE(IBV_WC_, LOC_PROT_ERR);
    NAME_CASE(IBV_WC_, WR_FLUSH_ERR);
    NAME_CASE(IBV_WC_, BAD_RESP_ERR);
    NAME_CASE(IBV_WC_, REM_INV_REQ_ERR);
    NAME_CASE(IBV_WC_, REM_ACCESS_ERR);
    NAME_CASE(IBV_WC_, REM_OP_ERR);
    NAME_CASE(IBV_WC_, RETRY_EXC_ERR);
    NAME_CASE(IBV_WC_, RNR_RETRY_EXC_ERR);
    default:
      return "status " + std::to_string(status);
  }
}

std::string name_of(ibv_wc_opcode opcode) {
  switch (opcode) {
    NAME_CASE(IBV_WC_, SEND);
    NAME_CASE(IBV_WC_RDMA_, WRITE);
    NAME_CASE(IBV_WC_RDMA_, READ);
    NAME_CASE(IBV_WC_, RECV);
    NAME_CASE(IBV_WC_, RECV_RDMA_WITH_IMM);
    default:
      return "opcode " + std::to_string(opcode);
  }
}

std::string name_of(ibv_event_type event) {
  switch (event) {
    NAME_CASE(IBV_EVENT_, CQ_ERR);
    NAME_CASE(IBV_EVENT_, QP_FATAL);
    NAME_CASE(IBV_EVENT_, QP_REQ_ERR);
    NAME_CASE(IBV_EVENT_, QP_ACCESS_ERR);
    default:
      return "event " + std::to_string(event);
  }
}

std::string name_of_errno(int error) {
  switch (error) {
    NAME_CASE(, EINVAL);
    NAME_CASE(, ENOMEM);
    NAME_CASE(, EBUSY);
    NAME_CASE(, EFAULT);
    default:
      return "errno " + std::to_string(error);
  }
}

std::string describe(const ibv_wc& wc, ibv_qp_type type) {
  const std::string id = " #" + std::to_string(wc.wr_id);
  if (wc.status != IBV_WC_SUCCESS) return name_of(wc.status) + id;
  std::string text = name_of(wc.opcode) + id;
  if (!(wc.opcode & IBV_WC_RECV)) return text;
  text += " of " + std::to_string(wc.byte_len);
  if (wc.wc_flags & IBV_WC_WITH_IMM) text += " imm " + std::to_string(ntohl(wc.imm_data));
  // The flag means something only on UD, though Soft-RoCE sets it on RC too.
  return type == IBV_QPT_UD && (wc.wc_flags & IBV_WC_GRH) ? text + " grh" : text;
}

template <typename Object>
Object* required(Object* object, const char* call) {
  if (!object) throw std::runtime_error(std::string(call) + " gave " + name_of_errno(errno));
  return object;
}

}  // namespace

void note(const std::string& observation) { notes += (notes.empty() ? "" : ", ") + observation; }
void note_either(bool condition, const char* if_true, const char* if_false) {
  note(condition ? if_true : if_false);
}
void note_result(int error) { note(error ? name_of_errno(error) : "ok"); }
void note_created(const void* object) { note_result(object ? 0 : errno); }
std::string take_notes() { return std::exchange(notes, ""); }

bool readable_within_ms(int fd, int ms) {
  pollfd wanted{fd, POLLIN, 0};
  return poll(&wanted, 1, ms) == 1;
}

bool within_ms(int ms, const std::function<bool()>& condition) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(ms);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    usleep(200);
  }
  return true;
}

End::End(const std::string& device)
    : is_tcp(device.find_first_of(".:") != std::string::npos), salt_(++ends_made) {
  const OpenedDevice opened = is_tcp ? tcp::open(device) : library::open(device);
  verbs = opened.verbs;
  context = opened.context;
  ibv_port_attr port;
  verbs->query_port(context, 1, &port);
  verbs->query_gid(context, 1, is_tcp ? 0 : kRxeGidIndex, &address.gid);
  address.lid = port.lid;
  if (is_tcp) address.secret = tcp::secret_of(context);
  pd = required(verbs->alloc_pd(context), "alloc_pd");

  init.qp_type = IBV_QPT_RC;
  init.cap = {15, 15, 1, 1, 64};
  attributes.port_num = 1;
  attributes.qp_access_flags = kAllAccess;
  attributes.qkey = kQkey;
  attributes.path_mtu = IBV_MTU_4096;
  attributes.rq_psn = attributes.sq_psn = 1225;
  attributes.max_rd_atomic = attributes.max_dest_rd_atomic = 4;
  attributes.min_rnr_timer = 12;
  attributes.timeout = 17;
  attributes.retry_cnt = attributes.rnr_retry = 7;
}

void End::close() {
  if (context) verbs->close_device(std::exchange(context, nullptr));
}

// No two ends agree on any byte, and a shift by a whole segment shows.
uint8_t End::original(size_t index) const { return index % 251 + salt_; }

void End::create() {
  buffer_.resize(memory_bytes + 2 * kGuardBytes);
  uint8_t* bytes = buffer_.data();
  for (size_t i = 0, size = buffer_.size(); i < size; i++) bytes[i] = original(i);
  mr = required(verbs->reg_mr(pd, memory(), memory_bytes, memory_access), "reg_mr");
  channel = required(verbs->create_comp_channel(context), "create_comp_channel");
  init.send_cq = send_cq = required(verbs->create_cq(context, cq_depth, nullptr, nullptr, 0), "create_cq");
  init.recv_cq = recv_cq = required(verbs->create_cq(context, cq_depth, this, channel, 0), "create_cq");
  qp = required(create_qp(), "create_qp");
}

ibv_qp* End::create_qp() {
  ibv_qp_init_attr granted = init;
  return verbs->create_qp(pd, &granted);
}

void End::aim_at(const Address& target, uint32_t qp_number) {
  if (is_tcp) tcp::add_peer(context, target.gid, target.lid, target.secret);
  attributes.dest_qp_num = qp_number;
  ibv_ah_attr& path = attributes.ah_attr;
  path.is_global = path.port_num = 1;
  path.dlid = target.lid;
  path.grh.dgid = target.gid;
  path.grh.sgid_index = is_tcp ? 0 : kRxeGidIndex;
  path.grh.hop_limit = 64;
}

int End::mask_for(ibv_qp_state state) const {
  const bool rc = qp->qp_type == IBV_QPT_RC;
  int mask = IBV_QP_STATE;
  if (state == IBV_QPS_INIT)
    mask |= IBV_QP_PKEY_INDEX | IBV_QP_PORT | (rc ? IBV_QP_ACCESS_FLAGS : IBV_QP_QKEY);
  if (state == IBV_QPS_RTS) mask |= IBV_QP_SQ_PSN;
  if (state == IBV_QPS_RTR && rc) {
    mask |= IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
    mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
  }
  if (state == IBV_QPS_RTS && rc) {
    mask |= IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
  }
  return mask;
}

int End::modify(ibv_qp_state state, int mask) {
  attributes.qp_state = state;
  return verbs->modify_qp(qp, &attributes, mask);
}

void End::move_to(ibv_qp_state state) {
  if (const int error = modify(state, mask_for(state))) {
    throw std::runtime_error("modify_qp to state " + std::to_string(state) + " gave " + name_of_errno(error));
  }
}

void End::bring_up() {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) move_to(state);
  if (qp->qp_type == IBV_QPT_UD) ah = required(verbs->create_ah(pd, &attributes.ah_attr), "create_ah");
}

Request End::request(ibv_wr_opcode opcode, uint32_t bytes) {
  Request made{{start(), bytes, mr->lkey}, {}};
  made.wr.wr_id = ++last_send_id_;
  made.wr.num_sge = bytes > 0;
  made.wr.opcode = opcode;
  made.wr.send_flags = IBV_SEND_SIGNALED;
  made.wr.imm_data = htonl(kImmediate);
  if (qp->qp_type == IBV_QPT_UD) {
    made.wr.wr.ud = {ah, attributes.dest_qp_num, kQkey};
  } else {
    made.wr.wr.rdma = {peer->start(), peer->mr->rkey};
  }
  return made;
}

int End::try_post(Request request) {
  ibv_send_wr* refused;
  return ibv_post_send(qp, request.linked(), &refused);
}

void End::post(Request request) {
  if (const int error = try_post(request)) note_result(error);
}

void End::post_receive(uint32_t bytes, size_t offset) {
  ibv_sge local{start() + offset, bytes, mr->lkey};
  ibv_recv_wr wr{++last_receive_id_, nullptr, &local, bytes > 0}, *refused;
  if (const int error = ibv_post_recv(qp, &wr, &refused)) note_result(error);
}

void End::await(ibv_cq* cq) {
  ibv_wc wc;
  int count = 0;
  within_ms(patience_ms(), [&] { return (count = ibv_poll_cq(cq, 1, &wc)) != 0; });
  note(count == 1 ? describe(wc, qp->qp_type) : count == 0 ? "no completion" : "poll failed");
}

void End::await_async_event() {
  ibv_async_event event;
  if (!readable_within_ms(context->async_fd, patience_ms()) || verbs->get_async_event(context, &event) != 0) {
    return note("no event");
  }
  note(name_of(event.event_type));
  verbs->ack_async_event(&event);
}

void End::await_cq_event() {
  ibv_cq* cq;
  void* owner;
  if (!readable_within_ms(channel->fd, kPatienceMs) || verbs->get_cq_event(channel, &cq, &owner) != 0) {
    return note("no event");
  }
  note_either(cq == recv_cq && owner == this, "notified", "another queue notified");
  verbs->ack_cq_events(cq, 1);
}

void End::stay_quiet() {
  if (readable_within_ms(channel->fd, kQuietMs)) return note("notified");
  ibv_wc wc;
  note(ibv_poll_cq(send_cq, 1, &wc) > 0 || ibv_poll_cq(recv_cq, 1, &wc) > 0 ? describe(wc, qp->qp_type)
                                                                            : "quiet");
}

void End::note_state() {
  static const char* const kNames[] = {"RESET", "INIT", "RTR", "RTS", "SQD", "SQE", "ERR"};
  ibv_qp_attr now{};
  ibv_qp_init_attr unused;
  verbs->query_qp(qp, &now, IBV_QP_STATE, &unused);
  note(std::string("in ") + kNames[now.qp_state]);
}

bool End::unchanged(size_t from, size_t to) const {
  const uint8_t* bytes = buffer_.data();
  while (from < to && bytes[from] == original(from)) from++;
  return from == to;
}

void End::note_copy(size_t bytes, size_t offset) {
  const uint8_t* copy = memory() + offset;
  size_t same = 0;
  while (same < bytes && copy[same] == peer->original(kGuardBytes + same)) same++;
  if (same < bytes) return note("byte " + std::to_string(same) + " differs");
  note_either(unchanged(kGuardBytes + offset + bytes, buffer_.size()) && guards_intact(), "copied",
              "overwritten");
}

void End::note_untouched() { note_either(unchanged(0, buffer_.size()), "untouched", "overwritten"); }

bool End::guards_intact() const {
  return unchanged(0, kGuardBytes) && unchanged(buffer_.size() - kGuardBytes, buffer_.size());
}

Rig::Rig(const std::string& device) : a(device), b(device) {
  a.peer = &b;
  b.peer = &a;
}

void Rig::create() {
  a.create();
  b.create();
  a.aim_at(b.address, b.qp->qp_num);
  b.aim_at(a.address, a.qp->qp_num);
}

void Rig::connect() {
  create();
  a.bring_up();
  b.bring_up();
}

void Rig::connect_another() {
  for (End* end : {&a, &b}) end->qp = required(end->create_qp(), "create_qp");
  for (End* end : {&a, &b}) {
    end->aim_at(end->peer->address, end->peer->qp->qp_num);
    end->bring_up();
  }
}

void Rig::connect_datagrams() {
  a.init.qp_type = b.init.qp_type = IBV_QPT_UD;
  connect();
}

}  // namespace verbslab::test

// What a posting thread does: it checks each request, takes a slot for it, and hands it over.
#include <cstring>

#include "tcp/adapter.h"

namespace verbslab::tcp {
namespace {

// A Q_Key with this bit stands for the queue pair's own.
constexpr uint32_t kOwnQkey = 1u << 31;

bool take_slot(std::atomic<uint32_t>& taken, uint32_t depth) {
  if (taken.fetch_add(1, std::memory_order_relaxed) < depth) return true;
  taken.fetch_sub(1, std::memory_order_relaxed);
  return false;
}

std::optional<Kind> kind_of(ibv_wr_opcode opcode, ibv_qp_type type) {
  const bool send = opcode == IBV_WR_SEND || opcode == IBV_WR_SEND_WITH_IMM;
  if (type == IBV_QPT_UD) return send ? std::optional(Kind::kDatagram) : std::nullopt;
  if (send) return Kind::kSend;
  if (opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_WRITE_WITH_IMM) return Kind::kWrite;
  return opcode == IBV_WR_RDMA_READ ? std::optional(Kind::kRead) : std::nullopt;
}

// Nothing if the request is one that an adapter would refuse.
std::optional<SendRequest> translate(const QueuePair& qp, const ibv_send_wr& wr) {
  const auto kind = kind_of(wr.opcode, qp.qp_type);
  if (!kind || static_cast<uint32_t>(wr.num_sge) > qp.capacity.max_send_sge) return std::nullopt;
  SendRequest request{};
  request.id = wr.wr_id;
  request.kind = *kind;
  if (wr.num_sge > 0) request.local = wr.sg_list[0];
  request.signalled = qp.signal_all || (wr.send_flags & IBV_SEND_SIGNALED);
  request.fenced = wr.send_flags & IBV_SEND_FENCE;
  if (wr.send_flags & IBV_SEND_SOLICITED) request.frame_flags |= Frame::kSolicited;
  if (wr.opcode == IBV_WR_SEND_WITH_IMM || wr.opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
    request.frame_flags |= Frame::kImmediate;
    request.immediate = wr.imm_data;
  }
  if (kind == Kind::kDatagram) {
    if (!wr.wr.ud.ah || wr.wr.ud.ah->pd != qp.pd) return std::nullopt;
    request.peer = static_cast<const AddressHandle*>(wr.wr.ud.ah)->peer;
    request.remote_qp = wr.wr.ud.remote_qpn;
    request.remote_key = wr.wr.ud.remote_qkey & kOwnQkey ? qp.attributes.qkey : wr.wr.ud.remote_qkey;
  } else {
    request.peer = qp.peer;
    request.remote_qp = qp.attributes.dest_qp_num;
  }
  if (kind == Kind::kWrite || kind == Kind::kRead) {
    request.remote_address = wr.wr.rdma.remote_addr;
    request.remote_key = wr.wr.rdma.rkey;
  }
  if ((wr.send_flags & IBV_SEND_INLINE) && request.local.length > 0) {
    if (kind == Kind::kRead || request.local.length > qp.capacity.max_inline_data) return std::nullopt;
    request.inline_data.reset(new uint8_t[request.local.length]);
    std::memcpy(request.inline_data.get(), reinterpret_cast<void*>(request.local.addr), request.local.length);
  }
  return request;
}

}  // namespace

int QueuePair::post_send(ibv_send_wr* wr, ibv_send_wr** refused) {
  *refused = wr;
  const ibv_qp_state now = current_state;
  if (now != IBV_QPS_RTS && now != IBV_QPS_ERR) return EINVAL;
  int error = 0;
  adapter.submit([&](std::vector<Submission>& submissions) {
    for (; wr; *refused = wr = wr->next) {
      auto request = translate(*this, *wr);
      error = !request ? EINVAL : take_slot(*send_slots, capacity.max_send_wr) ? 0 : ENOMEM;
      if (error) return;
      submissions.push_back({this, std::move(*request)});
    }
  });
  return error;
}

int QueuePair::post_receive(ibv_recv_wr* wr, ibv_recv_wr** refused) {
  *refused = wr;
  if (current_state == IBV_QPS_RESET) return EINVAL;
  int error = 0;
  for (; wr; *refused = wr = wr->next) {
    const bool valid = static_cast<uint32_t>(wr->num_sge) <= capacity.max_recv_sge;
    error = !valid ? EINVAL : take_slot(*receive_slots, capacity.max_recv_wr) ? 0 : ENOMEM;
    if (error) break;
    responder.post({wr->wr_id, wr->num_sge > 0 ? wr->sg_list[0] : ibv_sge{}});
  }
  if (current_state == IBV_QPS_ERR) adapter.exclusively([this] { responder.flush(); });
  return error;
}

}  // namespace verbslab::tcp

#include "tcp/responder.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cstring>

#include "tcp/adapter.h"

namespace verbslab::tcp {
namespace {

bool takes_receive(const Frame& request) {
  return request.kind == Kind::kSend || (request.kind == Kind::kWrite && (request.flags & Frame::kImmediate));
}

int access_for(const Frame& request) {
  return request.kind == Kind::kRead ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
}

ibv_wc arrival_of(const Frame& request) {
  ibv_wc wc{};
  wc.opcode = request.kind == Kind::kWrite ? IBV_WC_RECV_RDMA_WITH_IMM : IBV_WC_RECV;
  wc.byte_len = request.message_bytes;
  wc.src_qp = request.source_qp;
  if (request.flags & Frame::kImmediate) {
    wc.wc_flags = IBV_WC_WITH_IMM;
    wc.imm_data = request.immediate;
  }
  return wc;
}

ibv_wc failure(ibv_wc_status status) {
  ibv_wc wc{};
  wc.status = status;
  wc.opcode = IBV_WC_RECV;
  return wc;
}

}  // namespace

void Responder::post(const ReceiveRequest& request) {
  const std::lock_guard lock(receives_mutex_);
  receives_.push(request);
}

std::optional<ReceiveRequest> Responder::next_receive() {
  const std::lock_guard lock(receives_mutex_);
  return receives_.empty() ? std::nullopt : std::optional(receives_.front());
}

void Responder::complete_receive(ibv_wc wc, bool solicited) {
  {
    const std::lock_guard lock(receives_mutex_);
    wc.wr_id = receives_.pop().id;
  }
  wc.qp_num = qp_.qp_num;
  qp_.adapter.complete(qp_.recv_cq, {wc, qp_.receive_slots, 1}, solicited);
}

Place Responder::admit(Link& link, const Frame& request) {
  if (link.id != link_id_ || request.attempt != attempt_) {
    if (link.id != link_id_) has_turn_ = false;
    link_id_ = link.id;
    attempt_ = request.attempt;
    // The requester has started again, and waits for nothing from before.
    attempt_rejected_ = ack_due_ = false;
    verdict_.reset();
    reads_.clear();
    expected_offset_ = 0;
  }
  if (attempt_rejected_) return std::nullopt;
  if (!qp_.receiving() || request.psn != expected_psn_ || request.offset != expected_offset_) {
    return reject(link, Kind::kRefused);
  }
  if (!takes_receive(request)) return admit_remote_access(link, request);
  const auto receive = next_receive();
  if (!receive) return reject(link, Kind::kNotReady);
  return request.kind == Kind::kSend ? admit_send(link, request, *receive)
                                     : admit_remote_access(link, request);
}

Place Responder::remote_memory(const Frame& request) const {
  const ibv_sge range{request.address, request.message_bytes, request.key};
  const Place memory = qp_.adapter.regions.locate(qp_.pd, range, access_for(request));
  return memory ? Place(*memory + request.offset) : std::nullopt;
}

Place Responder::admit_remote_access(Link& link, const Frame& request) {
  const bool too_deep = request.kind == Kind::kRead && reads_.size() >= qp_.attributes.max_dest_rd_atomic;
  if (too_deep || !(qp_.attributes.qp_access_flags & access_for(request))) {
    return fail(link, Kind::kInvalidRequest, IBV_EVENT_QP_REQ_ERR);
  }
  const Place memory = remote_memory(request);
  return memory ? memory : fail(link, Kind::kAccessError, IBV_EVENT_QP_ACCESS_ERR);
}

Place Responder::admit_send(Link& link, const Frame& request, const ReceiveRequest& receive) {
  if (request.message_bytes > receive.local.length) {
    fail_receive(IBV_WC_LOC_LEN_ERR);
    return reject(link, Kind::kInvalidRequest);
  }
  const ibv_sge used{receive.local.addr, request.message_bytes, receive.local.lkey};
  const Place memory = qp_.adapter.regions.locate(qp_.pd, used, IBV_ACCESS_LOCAL_WRITE);
  if (memory) return *memory + request.offset;
  fail_receive(IBV_WC_LOC_PROT_ERR);
  return reject(link, Kind::kOperationError);
}

void Responder::deliver(Link& link, const Frame& request) {
  if (request.kind == Kind::kRead) {
    reads_.push(request);
  } else if (!request.ends_message()) {
    expected_offset_ += request.payload_bytes;
    return;
  } else if (takes_receive(request)) {
    complete_receive(arrival_of(request), request.flags & Frame::kSolicited);
  } else {
    qp_.adapter.wake_soon(qp_.recv_cq);
  }
  expected_offset_ = 0;
  expected_psn_ = (expected_psn_ + 1) & k24Bits;
  // A READ's data acknowledges it, and all before it.
  ack_due_ = request.kind != Kind::kRead;
  schedule(link);
}

void Responder::deliver_datagram(const Link& link, const Frame& datagram) {
  const auto receive = next_receive();
  if (!receive || !qp_.receiving() || datagram.key != qp_.attributes.qkey) return;
  ibv_wc wc = arrival_of(datagram);
  wc.byte_len += sizeof(ibv_grh);
  wc.wc_flags |= IBV_WC_GRH;
  wc.slid = link.remote.lid;
  if (wc.byte_len > receive->local.length) return fail_receive(IBV_WC_LOC_LEN_ERR);
  const ibv_sge used{receive->local.addr, wc.byte_len, receive->local.lkey};
  const Place memory = qp_.adapter.regions.locate(qp_.pd, used, IBV_ACCESS_LOCAL_WRITE);
  if (!memory) return fail_receive(IBV_WC_LOC_PROT_ERR);

  ibv_grh header{};
  header.version_tclass_flow = htonl(6u << 28);
  header.paylen = htons(datagram.payload_bytes);
  header.sgid = link.remote.verbs_gid();
  header.dgid = qp_.adapter.network.endpoint().verbs_gid();
  std::memcpy(*memory, &header, sizeof header);
  std::memcpy(*memory + sizeof header, link.datagram.data(), datagram.payload_bytes);
  complete_receive(wc, datagram.flags & Frame::kSolicited);
}

std::nullopt_t Responder::reject(Link& link, Kind verdict) {
  attempt_rejected_ = true;
  verdict_ = verdict;
  schedule(link);
  return std::nullopt;
}

std::nullopt_t Responder::fail(Link& link, Kind verdict, ibv_event_type event) {
  qp_.begin_error();
  qp_.adapter.raise(event, &qp_);
  qp_.enter_error();
  return reject(link, verdict);
}

void Responder::fail_receive(ibv_wc_status status) {
  qp_.begin_error();
  complete_receive(failure(status), false);
  qp_.enter_error();
}

void Responder::schedule(Link& link) {
  if (std::exchange(has_turn_, true)) return;
  link.turns.push(qp_.qp_num);
  qp_.adapter.network.mark_due(link);
}

void Responder::take_turn(Link& link) {
  if (link.id != link_id_) return;
  has_turn_ = false;
  const size_t limit = link.outbox.waiting_bytes() + kSegmentBytes;
  while (!reads_.empty() && link.outbox.waiting_bytes() < limit) send_read_data(link);
  if (!reads_.empty()) return schedule(link);
  send_verdicts(link);
}

void Responder::send_read_data(Link& link) {
  Frame& read = reads_.front();
  const Place memory = remote_memory(read);
  if (!memory) {
    // Its region has gone since it was admitted. Only what came before it is acknowledged.
    expected_psn_ = read.psn;
    ack_due_ = true;
    reads_.clear();
    fail(link, Kind::kAccessError, IBV_EVENT_QP_ACCESS_ERR);
    return;
  }
  Frame data = read.reply(Kind::kReadData);
  data.message_bytes = read.message_bytes;
  data.offset = read.offset;
  data.payload_bytes = std::min(read.message_bytes - read.offset, kSegmentBytes);
  link.outbox.add(data, *memory);
  read.offset += data.payload_bytes;
  if (data.ends_message()) reads_.pop();
}

void Responder::send_verdicts(Link& link) {
  Frame frame{};
  frame.kind = Kind::kAck;
  frame.rnr_timer = qp_.attributes.min_rnr_timer;
  frame.destination_qp = qp_.attributes.dest_qp_num;
  frame.source_qp = qp_.qp_num;
  frame.psn = expected_psn_;
  frame.attempt = attempt_;
  if (std::exchange(ack_due_, false)) link.outbox.add(frame);
  if (!verdict_) return;
  frame.kind = *std::exchange(verdict_, std::nullopt);
  link.outbox.add(frame);
}

void Responder::flush() {
  while (next_receive()) complete_receive(failure(IBV_WC_WR_FLUSH_ERR), false);
}

void Responder::reset() {
  if (Link* link = qp_.adapter.network.find_link(std::exchange(link_id_, 0))) {
    if (!reads_.empty()) {
      ack_due_ = false;
      verdict_ = Kind::kRefused;
    }
    send_verdicts(*link);
    qp_.adapter.network.mark_due(*link);
  }
  reads_.clear();
  const std::lock_guard lock(receives_mutex_);
  *qp_.receive_slots -= receives_.size();
  receives_.clear();
}

}  // namespace verbslab::tcp

#include "tcp/requester.h"

#include <algorithm>

#include "tcp/adapter.h"

namespace verbslab::tcp {
namespace {

constexpr uint8_t kRetryForever = 7;
constexpr uint64_t kRefusalPauseNs = 20'000'000;
static_assert(kMaxInlineBytes <= Outbox::kCopyBytes && kMtuBytes <= Outbox::kCopyBytes,
              "inline data and datagrams may be gone before the socket takes them");

// InfiniBand's scale: 1 is 0.01 ms, it doubles every second step, and 0 comes after 31.
uint64_t rnr_pause_ns(uint32_t timer) {
  const uint32_t step = timer % 32 == 0 ? 32 : timer % 32;
  if (step == 1) return 10'000;
  return (step % 2 ? uint64_t{15'000} : uint64_t{10'000}) << (step / 2);
}

ibv_wc_opcode opcode_of(Kind kind) {
  return kind == Kind::kWrite ? IBV_WC_RDMA_WRITE : kind == Kind::kRead ? IBV_WC_RDMA_READ : IBV_WC_SEND;
}

}  // namespace

void Requester::start(uint32_t first_psn) { first_psn_ = first_psn; }

void Requester::enqueue(SendRequest request) {
  queue_.push(std::move(request));
  if (qp_.peer) {
    qp_.adapter.requests_in_flight.store(qp_.adapter.requests_in_flight + 1, std::memory_order_relaxed);
    if (queue_.size() == 1) qp_.peer->busy_queue_pairs++;
  }
  if (qp_.current_state == IBV_QPS_ERR) return flush();
  schedule();
}

SendRequest Requester::pop() {
  if (qp_.peer) {
    qp_.adapter.requests_in_flight.store(qp_.adapter.requests_in_flight - 1, std::memory_order_relaxed);
    if (queue_.size() == 1) qp_.peer->busy_queue_pairs--;
  }
  return queue_.pop();
}

bool Requester::may_send() {
  if (paused_ || fault_ != IBV_WC_SUCCESS || sent_ == queue_.size()) return false;
  const SendRequest& next = queue_[sent_];
  if (reads_in_flight_ == 0) return true;
  return !next.fenced && (next.kind != Kind::kRead || reads_in_flight_ < qp_.attributes.max_rd_atomic);
}

void Requester::schedule() {
  // Nothing holds a datagram up: one that cannot be delivered is lost.
  while (may_send() && queue_[sent_].kind == Kind::kDatagram && queue_[sent_].peer->unresponsive) {
    complete(IBV_WC_SUCCESS);
  }
  if (fault_ != IBV_WC_SUCCESS && sent_ == 0) return fail(fault_);
  if (!may_send()) return;
  Link& link = qp_.adapter.network.link_to(*queue_[sent_].peer);
  if (waiting_on_link_ == link.id) return;
  waiting_on_link_ = link.id;
  link.turns.push(qp_.qp_num);
  qp_.adapter.network.mark_due(link);
}

void Requester::take_turn(Link& link) {
  if (waiting_on_link_ != link.id) return;
  waiting_on_link_ = 0;
  const size_t limit = link.outbox.waiting_bytes() + kSegmentBytes;
  while (!link.dialled->unresponsive || qp_.peer) {
    if (!may_send() || queue_[sent_].peer != link.dialled || link.outbox.waiting_bytes() >= limit) break;
    send_segment(link);
  }
  schedule();
}

Place Requester::local_memory(const SendRequest& request) const {
  if (request.inline_data) return request.inline_data.get();
  const int access = request.kind == Kind::kRead ? IBV_ACCESS_LOCAL_WRITE : 0;
  return qp_.adapter.regions.locate(qp_.pd, request.local, access);
}

void Requester::send_segment(Link& link) {
  const SendRequest& request = queue_[sent_];
  const bool read = request.kind == Kind::kRead, datagram = request.kind == Kind::kDatagram;
  const Place memory = local_memory(request);
  if (!memory) fault_ = IBV_WC_LOC_PROT_ERR;
  if (request.local.length > (datagram ? kMtuBytes : kMaxMessageBytes)) fault_ = IBV_WC_LOC_LEN_ERR;
  if (read && qp_.attributes.max_rd_atomic == 0) fault_ = IBV_WC_LOC_QP_OP_ERR;
  if (fault_ != IBV_WC_SUCCESS) return;

  Frame frame{};
  frame.kind = request.kind;
  frame.flags = request.frame_flags;
  frame.destination_qp = request.remote_qp;
  frame.source_qp = qp_.qp_num;
  frame.psn = (first_psn_ + sent_) & k24Bits;
  frame.attempt = attempt_;
  frame.message_bytes = request.local.length;
  frame.offset = sent_bytes_;
  frame.payload_bytes = read ? 0 : std::min(request.local.length - sent_bytes_, kSegmentBytes);
  frame.address = request.remote_address;
  frame.key = request.remote_key;
  frame.immediate = request.immediate;
  link.outbox.add(frame, *memory + sent_bytes_);

  if (datagram) return complete(IBV_WC_SUCCESS);
  sent_bytes_ += frame.payload_bytes;
  if (!read && !frame.ends_message()) return;
  sent_bytes_ = 0;
  sent_++;
  reads_in_flight_ += read;
}

bool Requester::acknowledge_before(uint32_t psn) {
  const uint32_t count = (psn - first_psn_) & k24Bits;
  if (count > sent_) return false;
  for (uint32_t i = 0; i < count; i++) {
    if (queue_.front().kind == Kind::kRead) return false;
    sent_--;
    complete(IBV_WC_SUCCESS);
  }
  return true;
}

Place Requester::admit(const Frame& reply) {
  if (reply.attempt != attempt_ || (sent_ == 0 && sent_bytes_ == 0)) return std::nullopt;
  if (reply.kind != Kind::kReadData) return Place(nullptr);
  const bool expected = acknowledge_before(reply.psn) && sent_ > 0 && queue_.front().kind == Kind::kRead &&
                        queue_.front().local.length == reply.message_bytes && read_bytes_ == reply.offset;
  const Place memory = expected ? local_memory(queue_.front()) : std::nullopt;
  if (memory) return *memory + reply.offset;
  fail(expected ? IBV_WC_LOC_PROT_ERR : IBV_WC_BAD_RESP_ERR);
  return std::nullopt;
}

void Requester::deliver(const Frame& reply) {
  switch (reply.kind) {
    case Kind::kReadData:
      read_bytes_ += reply.payload_bytes;
      if (!reply.ends_message()) return;
      read_bytes_ = 0;
      reads_in_flight_--;
      sent_--;
      complete(IBV_WC_SUCCESS);
      return schedule();
    case Kind::kAck:
      return acknowledge_before(reply.psn) ? schedule() : fail(IBV_WC_BAD_RESP_ERR);
    case Kind::kNotReady:
      if (qp_.attributes.rnr_retry != kRetryForever && not_ready_count_++ == qp_.attributes.rnr_retry) {
        return fail(IBV_WC_RNR_RETRY_EXC_ERR);
      }
      return start_again_after(rnr_pause_ns(reply.rnr_timer));
    case Kind::kRefused:
      if (refused_for_ns_ >= patience_ns()) return fail(IBV_WC_RETRY_EXC_ERR);
      refused_for_ns_ += kRefusalPauseNs;
      return start_again_after(kRefusalPauseNs);
    case Kind::kAccessError:
      return fail(IBV_WC_REM_ACCESS_ERR);
    case Kind::kInvalidRequest:
      return fail(IBV_WC_REM_INV_REQ_ERR);
    default:
      return fail(IBV_WC_REM_OP_ERR);
  }
}

// As long as an adapter goes on retrying. A timeout of 0 means for ever.
uint64_t Requester::patience_ns() const {
  const ibv_qp_attr& attributes = qp_.attributes;
  if (attributes.timeout == 0) return Traffic::kForever;
  return (uint64_t{4096} << attributes.timeout) * (attributes.retry_cnt + 1);
}

void Requester::on_silence(uint64_t silent_ns) {
  if (!queue_.empty() && silent_ns >= patience_ns()) fail(IBV_WC_RETRY_EXC_ERR);
}

void Requester::rewind() {
  attempt_++;
  sent_ = sent_bytes_ = read_bytes_ = reads_in_flight_ = 0;
  fault_ = IBV_WC_SUCCESS;
  paused_ = false;
}

void Requester::start_again_after(uint64_t pause_ns) {
  rewind();
  paused_ = true;
  qp_.adapter.resume_later(qp_.qp_num, attempt_, pause_ns);
}

void Requester::resume(uint32_t attempt) {
  if (attempt != attempt_) return;
  paused_ = false;
  schedule();
}

void Requester::complete(ibv_wc_status status) {
  const SendRequest request = pop();
  first_psn_++;
  not_ready_count_ = 0;
  refused_for_ns_ = 0;
  unsignalled_++;
  if (status == IBV_WC_SUCCESS && !request.signalled) return;
  ibv_wc wc{};
  wc.wr_id = request.id;
  wc.status = status;
  wc.opcode = opcode_of(request.kind);
  wc.byte_len = request.local.length;
  wc.qp_num = qp_.qp_num;
  qp_.adapter.complete(qp_.send_cq, {wc, qp_.send_slots, std::exchange(unsignalled_, 0)}, false);
}

void Requester::fail(ibv_wc_status status) {
  qp_.begin_error();
  if (!queue_.empty()) complete(status);
  qp_.enter_error();
}

void Requester::flush() {
  rewind();
  while (!queue_.empty()) complete(IBV_WC_WR_FLUSH_ERR);
}

void Requester::reset() {
  rewind();
  *qp_.send_slots -= queue_.size() + std::exchange(unsignalled_, 0);
  while (!queue_.empty()) pop();
  not_ready_count_ = 0;
  refused_for_ns_ = 0;
}

}  // namespace verbslab::tcp

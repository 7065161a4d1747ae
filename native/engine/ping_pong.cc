#include "engine/ping_pong.h"

#include <poll.h>

#include <utility>

#include "engine/validation.h"

namespace verbslab {

PingPong::PingPong(const EngineSpec& spec, StopFlag& stop_flag, Receiver& receiver)
    : Sender(spec, stop_flag),
      receiver_(receiver),
      qp_(spec.qps.front()),
      kind_(spec.kinds.front()),
      initiates_(spec.loop == Loop::kPing),
      watches_memory_(kind_.opcode == IBV_WR_RDMA_WRITE),
      wr_list_(kind_, 1, false),
      cursor_(qp_),
      ready_message_pending_(spec.ready_message),
      awaits_arrival_(initiates_ == spec.ready_message) {
  if (watches_memory_ && qp_.gpu) throw std::invalid_argument("a WRITE ping-pong needs host memory");
  last_samples_ns.reserve(spec.keep_samples);
  if (spec.channel) {
    if (const int error = ibv_req_notify_cq(qp_.ibv->recv_cq, 0)) {
      stop_flag.fail({Failure::Cause::kPoll, qp_.ibv->qp_num, error});
    }
  }
}

bool PingPong::post() {
  if (initiates_ && !may_post(polled_at_ns_)) return false;
  // The initiator reaps first, so that doing so is no part of the next round trip.
  if (awaits_arrival_ || unreaped_ >= (initiates_ ? 1 : qp_.send_depth)) return false;
  const bool counted = !std::exchange(ready_message_pending_, false);
  return send(counted);
}

bool PingPong::send(bool counted) {
  ibv_send_wr& request = *wr_list_.begin();
  cursor_.aim(request);
  request.wr_id = counted;
  if (spec_.populate || spec_.validate) validation::populate(qp_, request, sent_);
  if (watches_memory_) payload::at(qp_.source)[kind_.size_bytes - 1] = marker_of(sent_);

  ibv_send_wr* refused;
  if (initiates_) sent_at_ns_ = clock::now();
  if (const int error = ibv_post_send(qp_.ibv, &request, &refused)) {
    fail_post(qp_.ibv, error, kind_.opcode);
    return false;
  }
  unreaped_++;
  awaits_arrival_ = true;
  if (!counted) return true;
  if (initiates_) {
    if (TracedOperation* entry = trace_of(sent_))
      *entry = {sent_, sent_at_ns_, sent_at_ns_, clock::now(), 0, 0, 0};
    recorder.tally(0).posted++;
    budget_--;
  }
  sent_++;
  posted.add(1);
  return true;
}

bool PingPong::has_arrived() {
  if (!watches_memory_) return receiver_.take_one();
  const uint8_t* const last = payload::at(qp_.exposed) + kind_.size_bytes - 1;
  return __atomic_load_n(last, __ATOMIC_ACQUIRE) == marker_of(arrived_);
}

bool PingPong::poll() {
  if (!awaits_arrival_ || !has_arrived()) return unreaped_ != 0 && reap();
  awaits_arrival_ = false;
  if (initiates_ && std::exchange(ready_message_pending_, false)) {
    receiver_.digest(1);
    return true;
  }
  if (initiates_) finish_round_trip();
  // The next WRITE lands in the same place, so this one is checked before it is answered.
  if (spec_.validate && is_write(kind_.opcode)) check_written();
  arrived_++;
  if (!initiates_) post();
  if (!watches_memory_) receiver_.digest(1);
  if (initiates_ && unreaped_ == 0) retired.add(1);
  return true;
}

void PingPong::finish_round_trip() {
  notice_time(last_completion_ns_ = clock::now_after_loads());
  const uint64_t half_ns = (clock::elapsed(sent_at_ns_, polled_at_ns_) + 1) / 2;
  Tally& tally = recorder.tally(0);
  tally.completed++;
  tally.record(half_ns, 1);
  if (TracedOperation* entry = trace_of(arrived_)) entry->completed_ns = polled_at_ns_;
  if (spec_.keep_samples == 0 || recorder.stage() != Stage::kWindow) return;
  // A ring that the agent turns the right way round, since it knows how many there were.
  if (last_samples_ns.size() < spec_.keep_samples) {
    last_samples_ns.push_back(half_ns);
  } else {
    last_samples_ns[next_sample_++ % spec_.keep_samples] = half_ns;
  }
}

void PingPong::check_written() {
  const uint32_t size = kind_.size_bytes - watches_memory_;
  const uint64_t seed = payload::seed_of(qp_.peer_key, arrived_, kind_.size_bytes);
  auto mismatch = buffers::compare(qp_.gpu, qp_.exposed, size, seed);
  // Nothing promises that the last byte is the last to be seen, so the others get a moment.
  for (const uint64_t until_ns = mismatch ? clock::now() + clock::kMillisecond : 0;
       mismatch && clock::now() < until_ns;) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    mismatch = buffers::compare(qp_.gpu, qp_.exposed, size, seed);
  }
  if (!mismatch) return validated.add(1);
  stop_flag_.fail(Failure::of_mismatch(qp_.ibv->qp_num, kind_.opcode, arrived_, kind_.size_bytes, *mismatch));
}

bool PingPong::reap() {
  ibv_wc completion;
  const int count = ibv_poll_cq(qp_.ibv->send_cq, 1, &completion);
  if (count < 0) stop_flag_.fail({Failure::Cause::kPoll, qp_.ibv->qp_num, count});
  if (count <= 0) return false;
  if (completion.status != IBV_WC_SUCCESS) {
    fail_completion(completion, kind_.opcode, completed.get());
    return false;
  }
  unreaped_--;
  completed.add(completion.wr_id);
  // A ping is done once it has both completed and been answered.
  if (!initiates_ || !awaits_arrival_) retired.add(completion.wr_id);
  return true;
}

bool PingPong::wait_for_event() {
  if (!spec_.channel || !awaits_arrival_) return false;
  pollfd channel{spec_.channel->fd, POLLIN, 0};
  constexpr int kStopCheckMs = 50;
  if (::poll(&channel, 1, kStopCheckMs) <= 0) return true;
  ibv_cq* queue;
  void* user;
  int error = spec_.verbs->get_cq_event(spec_.channel, &queue, &user) == 0 ? 0 : errno;
  if (error == 0) {
    spec_.verbs->ack_cq_events(queue, 1);
    error = ibv_req_notify_cq(queue, 0);
  }
  if (error != 0) stop_flag_.fail({Failure::Cause::kPoll, qp_.ibv->qp_num, error});
  return true;
}

}  // namespace verbslab

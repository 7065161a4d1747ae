// The loop for any mix of operations over any queue pairs, at any pace. Every operation is timed.
//
// kSplit: post() and poll() run on two threads, which pass flights to each other through rings.
// kElaborate: the pattern populates, validates, traces or moves in bursts.
#pragma once

#include <memory>
#include <numeric>

#include "engine/arrivals.h"
#include "engine/flights.h"
#include "engine/sender.h"
#include "engine/validation.h"

namespace verbslab {

template <bool kSplit, bool kElaborate>
class GeneralSender final : public Sender {
 public:
  GeneralSender(const EngineSpec& spec, Brake& brake)
      : Sender(spec, brake),
        arrivals_(spec),
        random_(spec.seed),
        flights_(most_flights(spec)),
        notes_(kElaborate ? flights_.size() : 0),
        free_flights_(flights_.size()),
        free_count_(flights_.size()),
        launched_(kSplit ? flights_.size() : 1),
        landed_(kSplit ? flights_.size() : 1) {
    std::iota(free_flights_.rbegin(), free_flights_.rend(), 0);
    for (const LaneSpec& lane : spec.lanes) {
      if (lane.initiates) lanes_.push_back(std::make_unique<Lane>(lane));
    }
    busy_lanes_.reserve(lanes_.size());
    ibv_cq* const first = lanes_.front()->qp->send_cq;
    if (lanes_.back()->qp->send_cq == first) shared_queue_ = first;
    for (const KindSpec& kind : spec.kinds) {
      chains_.emplace_back(kind, spec.batch, spec.signal_last_only);
      if (spec.validate)
        read_backs_.emplace_back(KindSpec{IBV_WR_RDMA_READ, kind.size_bytes}, spec.batch, true);
    }
  }

  bool post() {
    if constexpr (kSplit) {
      for (const uint32_t* id; (id = landed_.front()); landed_.pop()) free_flights_[free_count_++] = *id;
    }
    if (spec_.pace == Pace::kClosed) return post_closed_loop();
    const uint64_t now_ns = clock::now();
    if constexpr (!kSplit) notice_time(now_ns);
    if (!may_post(now_ns)) return false;
    if constexpr (kElaborate) {
      if (spec_.pace == Pace::kBursts) return post_bursts(now_ns);
    }
    return post_open_loop(now_ns);
  }

  bool poll() {
    if constexpr (kSplit) await_launched();
    if (shared_queue_) return poll_queue(shared_queue_);
    bool found = false;
    // Only queues with work are polled, oldest first.
    size_t kept = 0;
    for (size_t i = 0; i < busy_lanes_.size(); i++) {
      Lane* const lane = busy_lanes_[i];
      found |= poll_queue(lane->qp->send_cq);
      // A lane is on the list for as long as it counts one more than it awaits.
      if (lane->awaited == 1) {
        lane->awaited = 0;
      } else {
        busy_lanes_[kept++] = lane;
      }
    }
    busy_lanes_.resize(kept);
    return found;
  }

  // For the posting thread: when it next has something to do, unless that hangs on a completion.
  uint64_t next_due_ns() const { return next_due_ns_; }

 private:
  // A backlog is worked off a little at a time, so that completions do not wait for all of it.
  static constexpr int kPostsPerTurn = 16;
  static constexpr uint32_t kNoLane = UINT32_MAX;

  static size_t most_flights(const EngineSpec& spec) {
    uint64_t flights = 0;
    // A queue pair's oldest batch may be partly done.
    for (const LaneSpec& lane : spec.lanes) flights += lane.initiates ? lane.send_depth / spec.batch + 2 : 0;
    return std::min(flights, spec.max_outstanding);
  }

  uint32_t next_batch() const { return std::min<uint64_t>(spec_.batch, budget_); }

  uint32_t choose_lane() {
    if (spec_.random_lanes) return random_.below(lanes_.size());
    const uint32_t lane = next_lane_;
    next_lane_ = lane + 1 == lanes_.size() ? 0 : lane + 1;
    return lane;
  }

  uint32_t choose_kind() {
    if (chains_.size() == 1) return 0;
    double draw = random_.fraction();
    uint32_t kind = 0;
    while (kind + 1 < chains_.size() && (draw -= spec_.kinds[kind].share) >= 0) kind++;
    return kind;
  }

  bool post_closed_loop() {
    if (!may_post(kSplit ? clock::now() : polled_at_ns_)) return false;
    const uint64_t room_at_first = spec_.max_outstanding - outstanding();
    uint64_t room = room_at_first;
    for (uint32_t count; (count = next_batch()) != 0 && count <= room; room -= count) {
      if (kSplit && free_count_ == 0) break;
      uint32_t lane = choose_lane();
      // A full queue is passed over, or one slow peer would set the pace for all.
      for (size_t tried = 1; !lanes_[lane]->has_room_for(count); tried++) {
        if (tried == lanes_.size()) return room != room_at_first;
        lane = choose_lane();
      }
      if (!launch(lane, count, 0, nullptr)) break;
    }
    return room != room_at_first;
  }

  bool post_open_loop(uint64_t now_ns) {
    if (arrivals_.origin_ns() != resumed_at_ns_) arrivals_.restart(resumed_at_ns_);
    int posts = 0;
    for (; posts < kPostsPerTurn && budget_ != 0 && arrivals_.due_ns() <= now_ns; posts++) {
      if (waiting_lane_ == kNoLane) waiting_lane_ = choose_lane();
      if (!launch_if_room(waiting_lane_, arrivals_.due_ns(), nullptr)) return posts != 0;
      waiting_lane_ = kNoLane;
      arrivals_.advance();
    }
    next_due_ns_ = std::min(arrivals_.due_ns(), post_until_ns_);
    return posts != 0;
  }

  uint64_t due_of(const BurstOrder& order) const {
    return start_ns_ + order.due_ns + clock_correction_ns.load(std::memory_order_relaxed);
  }

  bool post_bursts(uint64_t now_ns) {
    next_due_ns_ = post_until_ns_;
    bool posted_any = false;
    for (const BurstOrder* order; budget_ != 0 && (order = burst_orders.front()); burst_orders.pop()) {
      const uint64_t due_ns = due_of(*order);
      next_due_ns_ = std::min(due_ns, post_until_ns_);
      if (due_ns > now_ns || !launch_if_room(order->lane, due_ns, order)) break;
      posted_any = true;
    }
    return posted_any;
  }

  void on_time_up() override {
    next_due_ns_ = clock::kNever;
    uint64_t batches = 0;
    if (spec_.pace == Pace::kBursts) {
      for (; burst_orders.front() && due_of(*burst_orders.front()) < post_until_ns_; burst_orders.pop())
        batches++;
    } else if (spec_.pace != Pace::kClosed) {
      if (arrivals_.origin_ns() != resumed_at_ns_) arrivals_.restart(resumed_at_ns_);
      batches = arrivals_.batches_due_before(post_until_ns_);
    }
    never_posted.add(std::min(batches * spec_.batch, budget_));
  }

  bool launch_if_room(uint32_t lane, uint64_t due_ns, const BurstOrder* order) {
    const uint32_t count = next_batch();
    if (lanes_[lane]->has_room_for(count) && outstanding() + count <= spec_.max_outstanding &&
        free_count_ != 0) {
      return launch(lane, count, due_ns, order);
    }
    next_due_ns_ = post_until_ns_;
    return false;
  }

  [[gnu::always_inline]] bool launch(uint32_t lane_index, uint32_t count, uint64_t due_ns,
                                     const BurstOrder* order) {
    Lane& lane = *lanes_[lane_index];
    const uint32_t kind = choose_kind();
    const uint32_t id = free_flights_[--free_count_];
    ibv_send_wr* const end = chains_[kind].end();
    ibv_send_wr* const first = end - count;
    for (ibv_send_wr* request = first; request != end; request++) {
      request->wr_id = id;
      lane.cursor.aim(*request);
    }
    if constexpr (kElaborate) {
      notes_[id] = {lane.posted, posted.get(), order ? order->due_ns : 0, kind, order ? order->cycle : 0};
      prepare_payloads(lane, kind, first, count, id);
    }
    Flight& flight = flights_[id];
    flight = {0, due_ns, lane_index, static_cast<uint32_t>(lane_index * chains_.size() + kind), count, count};
    lane.posted += count;
    budget_ -= count;
    posted.add(count);

    ibv_send_wr* refused;
    const uint64_t posted_ns = flight.posted_ns = clock::now();
    if constexpr (kSplit) launched_.push(id);
    int error = ibv_post_send(lane.qp, first, &refused);
    if constexpr (!kSplit) await(flight);
    if constexpr (kElaborate) {
      trace_post(posted.get() - count, count,
                 {0, due_ns ? due_ns : posted_ns, posted_ns, 0, 0, lane_index, kind});
      if (error == 0 && reads_back(kind))
        error = ibv_post_send(lane.qp, read_backs_[kind].end() - count, &refused);
    }
    if (__builtin_expect(error != 0, 0)) fail_post(lane.qp, error, first->opcode);
    return error == 0;
  }

  bool reads_back(uint32_t kind) const { return spec_.validate && is_write(spec_.kinds[kind].opcode); }

  void prepare_payloads(Lane& lane, uint32_t kind_index, ibv_send_wr* requests, uint32_t count, uint32_t id) {
    if (!spec_.populate && !spec_.validate) return;
    const KindSpec& kind = spec_.kinds[kind_index];
    for (uint32_t i = 0; i < count; i++) {
      const uint64_t sequence = lane.posted + i;
      if (kind.opcode != IBV_WR_RDMA_READ) {
        validation::populate(lane.spec, requests[i], is_send(kind.opcode) ? lane.sends++ : sequence);
      } else if (spec_.validate) {
        validation::prepare_read(lane.spec, kind, sequence, requests[i], requests[i]);
      }
      if (reads_back(kind_index)) {
        ibv_send_wr& read = (read_backs_[kind_index].end() - count)[i];
        read.wr_id = id | kReadBack;
        validation::prepare_read(lane.spec, kind, sequence, requests[i], read);
      }
    }
  }

  void trace_post(uint64_t first_sequence, uint32_t count, const TracedOperation& post) {
    uint64_t after_post_ns = 0;
    for (uint64_t sequence = first_sequence; sequence < first_sequence + count; sequence++) {
      TracedOperation* const entry = trace_of(sequence);
      if (!entry) continue;
      if (after_post_ns == 0) after_post_ns = clock::now();
      // Field by field, because the polling thread may already have written the completion.
      entry->sequence = sequence;
      entry->due_ns = post.due_ns;
      entry->before_post_ns = post.before_post_ns;
      entry->after_post_ns = after_post_ns;
      entry->lane = post.lane;
      entry->kind = post.kind;
    }
  }

  void await(const Flight& flight) {
    recorder.tally(flight.series).posted += flight.operations;
    if (shared_queue_) return;
    Lane& lane = *lanes_[flight.lane];
    if (lane.awaited++ != 0) return;
    lane.awaited++;
    busy_lanes_.push_back(&lane);
  }

  void await_launched() {
    for (const uint32_t* id; (id = launched_.front()); launched_.pop()) await(flights_[*id]);
  }

  bool poll_queue(ibv_cq* queue) {
    const int count = ibv_poll_cq(queue, kPollBatch, completions_);
    if (count <= 0) {
      if (count < 0) brake_.fail({Failure::Cause::kPoll, 0, count});
      return false;
    }
    notice_time(last_completion_ns_ = clock::now_after_loads());
    if constexpr (kSplit) await_launched();
    for (const ibv_wc* completion = completions_; completion != completions_ + count; completion++) {
      if (__builtin_expect(completion->status != IBV_WC_SUCCESS, 0)) {
        fail_flight(*completion);
        break;
      }
      complete(completion->wr_id);
    }
    return true;
  }

  [[gnu::always_inline]] void complete(uint64_t request_id) {
    const auto id = static_cast<uint32_t>(request_id);
    Flight& flight = flights_[id];
    if constexpr (kElaborate) {
      if (request_id & kReadBack) return finish(id);
    }
    const uint32_t count = spec_.signal_last_only ? flight.operations : 1;
    const uint64_t now_ns = polled_at_ns_;
    Tally& tally = recorder.tally(flight.series);
    tally.completed += count;
    completed.add(count);
    if (flight.due_ns == 0) {
      tally.record(clock::elapsed(flight.posted_ns, now_ns), count);
    } else {
      const uint32_t extra = lanes_.size() * chains_.size();
      tally.record(clock::elapsed(flight.due_ns, now_ns), count);
      recorder.tally(extra + kPostToCompletion).record(clock::elapsed(flight.posted_ns, now_ns), count);
      recorder.tally(extra + kDueToPost).record(clock::elapsed(flight.due_ns, flight.posted_ns), count);
    }
    flight.remaining -= count;
    if constexpr (kElaborate) {
      note_completion(flight, notes_[id], count);
      // A validated batch holds its slots until all of it has been checked.
      if (spec_.validate) return flight.remaining == 0 && !reads_back(notes_[id].kind) ? finish(id) : void();
    }
    retire(id, count);
  }

  void note_completion(const Flight& flight, const FlightNotes& notes, uint32_t count) {
    const uint64_t end = notes.pattern_sequence + flight.operations - flight.remaining;
    for (uint64_t sequence = end - count; sequence < end; sequence++) {
      if (TracedOperation* entry = trace_of(sequence)) entry->completed_ns = polled_at_ns_;
    }
    if (spec_.pace != Pace::kBursts || flight.remaining != 0) return;
    if (!burst_parts.push({notes.burst_due_ns, clock::elapsed(flight.due_ns, polled_at_ns_), notes.cycle})) {
      brake_.fail({Failure::Cause::kBacklog});
    }
  }

  // Checks what a validated batch brought back. A SEND is checked by its receiver.
  void finish(uint32_t id) {
    const Flight& flight = flights_[id];
    const KindSpec& kind = spec_.kinds[notes_[id].kind];
    for (uint32_t i = 0; i < flight.operations && !is_send(kind.opcode); i++) {
      if (!validation::check_landing(lanes_[flight.lane]->spec, kind, notes_[id].lane_sequence + i, brake_))
        break;
      validated.add(1);
    }
    retire(id, flight.operations);
  }

  [[gnu::always_inline]] void retire(uint32_t id, uint32_t count) {
    const Flight& flight = flights_[id];
    Lane& lane = *lanes_[flight.lane];
    if (flight.remaining == 0) {
      lane.awaited--;
      if constexpr (kSplit) {
        landed_.push(id);
      } else {
        free_flights_[free_count_++] = id;
      }
    }
    lane.retired.add(count);
    retired.add(count);
  }

  [[gnu::cold]] void fail_flight(const ibv_wc& completion) {
    const Flight& flight = flights_[static_cast<uint32_t>(completion.wr_id)];
    const int opcode = spec_.kinds[flight.series % chains_.size()].opcode;
    fail_completion(completion, opcode, lanes_[flight.lane]->retired.get());
  }

  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Chain> chains_, read_backs_;
  Arrivals arrivals_;
  Random random_;
  std::vector<Flight> flights_;
  std::vector<FlightNotes> notes_;
  std::vector<uint32_t> free_flights_;
  size_t free_count_;
  uint32_t next_lane_ = 0, waiting_lane_ = kNoLane;
  uint64_t next_due_ns_ = clock::kNever;
  Ring<uint32_t> launched_, landed_;
  ibv_cq* shared_queue_ = nullptr;
  std::vector<Lane*> busy_lanes_;
  alignas(64) ibv_wc completions_[kPollBatch];
};

}  // namespace verbslab

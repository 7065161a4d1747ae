// The polling half of the general loop: finds completions, times them and frees their flights.
#pragma once

#include <numeric>
#include <utility>

#include "engine/flights.h"
#include "engine/sender.h"
#include "engine/validation.h"

namespace verbslab {

// The loop is compiled once for each, so that the common cases carry no test for the rare ones.
enum class Variant {
  // One kind of operation, one to a post.
  kSingles,
  kPlain,
  // The pattern populates, validates, traces or moves in bursts.
  kElaborate,
  // As kElaborate, with post() and poll() on two threads that pass flights to each other through rings.
  kSplit,
};

template <Variant kVariant>
class FlightPoller : public Sender {
 public:
  FlightPoller(const EngineSpec& spec, Brake& brake)
      : Sender(spec, brake),
        kind_count_(spec.kinds.size()),
        flights_(most_flights(spec)),
        notes_(kElaborate ? flights_.size() : 0),
        free_flights_(flights_.size()),
        free_count_(flights_.size()),
        launched_(kSplit ? flights_.size() : 1),
        landed_(kSplit ? flights_.size() : 1) {
    std::iota(free_flights_.rbegin(), free_flights_.rend(), 0);
    for (const LaneSpec& lane : spec.lanes) {
      if (lane.initiates) lanes_.emplace_back(lane);
    }
    lane_count_ = lanes_.size();
    busy_lanes_.reserve(lane_count_);
    if (lanes_.back().queue == lanes_.front().queue) shared_queue_ = lanes_.front().queue;
  }

  bool poll() {
    if constexpr (kSplit) await_launched();
    if (!shared_queue_) return poll_busy_lanes();
    const int count = take(shared_queue_, completions_, kPollBatch);
    if (count != 0) digest(completions_, count, clock::now_after_loads());
    return count != 0;
  }

 protected:
  static constexpr bool kSingles = kVariant == Variant::kSingles;
  static constexpr bool kSplit = kVariant == Variant::kSplit;
  static constexpr bool kElaborate = kSplit || kVariant == Variant::kElaborate;

  bool reads_back(uint32_t kind) const { return spec_.validate && is_write(spec_.kinds[kind].opcode); }

  [[gnu::always_inline]] void await(Lane& lane, uint32_t series, uint32_t operations) {
    recorder.tally(series).posted += operations;
    if (shared_queue_) return;
    lane.awaited++;
    if (!std::exchange(lane.listed, true)) busy_lanes_.push_back(&lane);
  }

  // For a separate posting thread.
  void reclaim_flights() {
    for (const uint32_t* id; (id = landed_.front()); landed_.pop()) free_flights_[free_count_++] = *id;
  }

  std::vector<Lane> lanes_;
  uint32_t lane_count_ = 0;
  const uint32_t kind_count_;
  std::vector<Flight> flights_;
  std::vector<FlightNotes> notes_;
  std::vector<uint32_t> free_flights_;
  uint32_t free_count_;
  Ring<uint32_t> launched_, landed_;

 private:
  // Queues that are polled before any of their completions is looked at. Reading the clock holds the
  // processor up, so cache misses overlap only if the bookkeeping is kept apart from it.
  static constexpr size_t kQueuesAtOnce = 16;

  static size_t most_flights(const EngineSpec& spec) {
    uint64_t flights = 0;
    // A queue pair's oldest batch may be partly done, and its newest short.
    for (const LaneSpec& lane : spec.lanes) flights += lane.initiates ? lane.send_depth / spec.batch + 2 : 0;
    return std::min(flights, spec.max_outstanding);
  }

  void await_launched() {
    for (const uint32_t* id; (id = launched_.front()); launched_.pop()) {
      const Flight& flight = flights_[*id];
      await(lanes_[flight.lane], flight.series, flight.operations);
    }
  }

  int take(ibv_cq* queue, ibv_wc* into, int most) {
    const int count = ibv_poll_cq(queue, most, into);
    if (__builtin_expect(count >= 0, 1)) return count;
    brake_.fail({Failure::Cause::kPoll, 0, count});
    return 0;
  }

  // Only queues with work are polled, oldest first.
  bool poll_busy_lanes() {
    bool found = false;
    for (size_t next = 0; next < busy_lanes_.size() && !brake_.pulled();) {
      struct {
        int count;
        uint64_t at_ns;
      } polls[kQueuesAtOnce];
      size_t fruitful = 0;
      int taken = 0;
      const size_t end = std::min(busy_lanes_.size(), next + kQueuesAtOnce);
      for (size_t ahead = next; ahead < end; ahead++) __builtin_prefetch(busy_lanes_[ahead]->queue);
      for (; next < end && taken < kPollBatch; next++) {
        const int count = take(busy_lanes_[next]->queue, completions_ + taken, kPollBatch - taken);
        if (count != 0) polls[fruitful++] = {count, clock::now_after_loads()};
        taken += count;
      }
      const ibv_wc* completions = completions_;
      for (size_t i = 0; i < fruitful && digest(completions, polls[i].count, polls[i].at_ns); i++) {
        completions += polls[i].count;
      }
      found |= fruitful != 0;
    }
    if (!found) return false;
    const auto is_done = [](Lane* lane) { return !(lane->listed = lane->awaited != 0); };
    busy_lanes_.erase(std::remove_if(busy_lanes_.begin(), busy_lanes_.end(), is_done), busy_lanes_.end());
    return true;
  }

  // Says whether they all succeeded.
  [[gnu::always_inline]] bool digest(const ibv_wc* completions, int count, uint64_t now_ns) {
    notice_time(last_completion_ns_ = now_ns);
    if constexpr (kSplit) await_launched();
    Tally* const tallies = &recorder.tally(0);
    uint64_t operations = 0;
    const ibv_wc* completion = completions;
    for (; completion != completions + count && __builtin_expect(completion->status == IBV_WC_SUCCESS, 1);
         completion++) {
      operations += complete(completion->wr_id, tallies, now_ns);
    }
    completed.add(operations);
    if constexpr (!kElaborate) retired.add(operations);
    if (completion == completions + count) return true;
    fail_flight(*completion);
    return false;
  }

  // Returns how many operations it stands for.
  [[gnu::always_inline]] uint32_t complete(uint64_t request_id, Tally* tallies, uint64_t now_ns) {
    const auto id = static_cast<uint32_t>(request_id);
    if constexpr (kElaborate) {
      if (request_id & kReadBack) return finish(id), 0;
    }
    Flight& flight = flights_[id];
    const uint32_t count = !kSingles && spec_.signal_last_only ? flight.operations : 1;
    const uint64_t posted_ns = flight.posted_ns, due_ns = flight.due_ns;
    Tally& tally = tallies[flight.series];
    tally.completed += count;
    tally.record(clock::elapsed(due_ns == 0 ? posted_ns : due_ns, now_ns), count);
    if (due_ns != 0) {
      Tally* const extra = tallies + lane_count_ * kind_count_;
      extra[kPostToCompletion].record(clock::elapsed(posted_ns, now_ns), count);
      extra[kDueToPost].record(clock::elapsed(due_ns, posted_ns), count);
    }
    if constexpr (!kSingles) flight.remaining -= count;
    if constexpr (kElaborate) {
      note_completion(flight, notes_[id], count);
      // A validated batch holds its slots until all of it has been checked.
      if (spec_.validate) {
        if (flight.remaining == 0 && !reads_back(notes_[id].kind)) finish(id);
        return count;
      }
    }
    retire(id, count);
    return count;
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
      if (!validation::check_landing(lanes_[flight.lane].spec, kind, notes_[id].lane_sequence + i, brake_))
        break;
      validated.add(1);
    }
    retire(id, flight.operations);
  }

  [[gnu::always_inline]] void retire(uint32_t id, uint32_t count) {
    const Flight& flight = flights_[id];
    Lane& lane = lanes_[flight.lane];
    if (kSingles || flight.remaining == 0) {
      if (!shared_queue_) lane.awaited--;
      if constexpr (kSplit) {
        landed_.push(id);
      } else {
        free_flights_[free_count_++] = id;
      }
    }
    lane.retired.add(count);
    if constexpr (kElaborate) retired.add(count);
  }

  [[gnu::cold]] void fail_flight(const ibv_wc& completion) {
    const Flight& flight = flights_[static_cast<uint32_t>(completion.wr_id)];
    fail_completion(completion, spec_.kinds[flight.series % kind_count_].opcode,
                    lanes_[flight.lane].retired.get());
  }

  ibv_cq* shared_queue_ = nullptr;
  std::vector<Lane*> busy_lanes_;
  alignas(64) ibv_wc completions_[kPollBatch];
};

}  // namespace verbslab

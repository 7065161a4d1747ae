// The polling half of the general loop: finds completions, times them and frees their batches.
#pragma once

#include <numeric>
#include <utility>

#include "engine/send_queue.h"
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
  // As kElaborate, with post() and poll() on two threads that pass batches to each other through rings.
  kSplit,
};

template <Variant kVariant>
class CompletionPoller : public Sender {
 public:
  CompletionPoller(const EngineSpec& spec, StopFlag& stop_flag)
      : Sender(spec, stop_flag),
        kind_count_(spec.kinds.size()),
        batches_(most_batches(spec)),
        notes_(kElaborate ? batches_.size() : 0),
        free_batches_(batches_.size()),
        free_count_(batches_.size()),
        posted_batches_(kSplit ? batches_.size() : 1),
        retired_batches_(kSplit ? batches_.size() : 1) {
    std::iota(free_batches_.rbegin(), free_batches_.rend(), 0);
    for (const QpSpec& qp : spec.qps) {
      if (qp.initiates) send_queues_.emplace_back(qp);
    }
    qp_count_ = send_queues_.size();
    busy_queues_.reserve(qp_count_);
    open_qps_.resize(open_count_ = qp_count_);
    std::iota(open_qps_.begin(), open_qps_.end(), 0);
    if (send_queues_.back().cq == send_queues_.front().cq) shared_cq_ = send_queues_.front().cq;
  }

  bool poll() {
    if constexpr (kSplit) await_posted();
    const uint64_t before = completed.get();
    const int count = shared_cq_ ? take(shared_cq_, completions_, kPollBatch) : 0;
    if (count != 0) digest(completions_, count, clock::now_after_loads());
    const bool found = shared_cq_ ? count != 0 : poll_busy_queues();
    saturation.note_look(completed.get() - before, count == kPollBatch, last_completion_ns_);
    return found;
  }

 protected:
  static constexpr bool kSingles = kVariant == Variant::kSingles;
  static constexpr bool kSplit = kVariant == Variant::kSplit;
  static constexpr bool kElaborate = kSplit || kVariant == Variant::kElaborate;

  bool reads_back(uint32_t kind) const { return spec_.validate && is_write(spec_.kinds[kind].opcode); }

  [[gnu::always_inline]] void await(SendQueue& sq, uint32_t series, uint32_t operations) {
    recorder.tally(series).posted += operations;
    if (shared_cq_) return;
    sq.awaited++;
    if (!std::exchange(sq.listed, true)) busy_queues_.push_back(&sq);
  }

  // For a separate posting thread.
  void reclaim_batches() {
    for (const uint32_t* id; (id = retired_batches_.front()); retired_batches_.pop())
      free_batches_[free_count_++] = *id;
  }

  std::vector<SendQueue> send_queues_;
  uint32_t qp_count_ = 0;
  const uint32_t kind_count_;
  std::vector<Batch> batches_;
  std::vector<BatchNotes> notes_;
  std::vector<uint32_t> free_batches_;
  uint32_t free_count_;
  // QPs that may have room.
  std::vector<uint32_t> open_qps_;
  uint32_t open_count_ = 0;
  Ring<uint32_t> posted_batches_, retired_batches_;

 private:
  // Queues that are polled before any of their completions is looked at. Reading the clock holds the
  // processor up, so cache misses overlap only if the bookkeeping is kept apart from it.
  static constexpr size_t kQueuesAtOnce = 16;

  static size_t most_batches(const EngineSpec& spec) {
    uint64_t batches = 0;
    // A queue pair's oldest batch may be partly done, and its newest short.
    for (const QpSpec& qp : spec.qps) batches += qp.initiates ? qp.send_depth / spec.batch + 2 : 0;
    return std::min(batches, spec.max_outstanding);
  }

  void await_posted() {
    for (const uint32_t* id; (id = posted_batches_.front()); posted_batches_.pop()) {
      const Batch& batch = batches_[*id];
      await(send_queues_[batch.qp_index], batch.series, batch.operations);
    }
  }

  int take(ibv_cq* queue, ibv_wc* into, int most) {
    const int count = ibv_poll_cq(queue, most, into);
    if (__builtin_expect(count >= 0, 1)) return count;
    stop_flag_.fail({Failure::Cause::kPoll, 0, count});
    return 0;
  }

  // Only queues with work are polled, oldest first.
  bool poll_busy_queues() {
    bool found = false;
    for (size_t next = 0; next < busy_queues_.size() && !stop_flag_.is_set();) {
      struct {
        int count;
        uint64_t at_ns;
      } polls[kQueuesAtOnce];
      size_t fruitful = 0;
      int taken = 0;
      const size_t end = std::min(busy_queues_.size(), next + kQueuesAtOnce);
      for (size_t ahead = next; ahead < end; ahead++) __builtin_prefetch(busy_queues_[ahead]->cq);
      for (; next < end && taken < kPollBatch; next++) {
        const int count = take(busy_queues_[next]->cq, completions_ + taken, kPollBatch - taken);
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
    const auto is_done = [](SendQueue* sq) { return !(sq->listed = sq->awaited != 0); };
    busy_queues_.erase(std::remove_if(busy_queues_.begin(), busy_queues_.end(), is_done), busy_queues_.end());
    return true;
  }

  // Says whether they all succeeded.
  [[gnu::always_inline]] bool digest(const ibv_wc* completions, int count, uint64_t now_ns) {
    notice_time(last_completion_ns_ = now_ns);
    if constexpr (kSplit) await_posted();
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
    fail_batch(*completion);
    return false;
  }

  // Returns how many operations it stands for.
  [[gnu::always_inline]] uint32_t complete(uint64_t request_id, Tally* tallies, uint64_t now_ns) {
    const auto id = static_cast<uint32_t>(request_id);
    if constexpr (kElaborate) {
      if (request_id & kReadBack) return finish(id), 0;
    }
    Batch& batch = batches_[id];
    const uint32_t count = !kSingles && spec_.signal_every > 1 ? batch.operations : 1;
    const uint64_t posted_ns = batch.posted_ns, due_ns = batch.due_ns;
    Tally& tally = tallies[batch.series];
    tally.completed += count;
    tally.record(clock::elapsed(due_ns == 0 ? posted_ns : due_ns, now_ns), count);
    if (due_ns != 0) {
      Tally* const extra = tallies + qp_count_ * kind_count_;
      extra[kPostToCompletion].record(clock::elapsed(posted_ns, now_ns), count);
      extra[kDueToPost].record(clock::elapsed(due_ns, posted_ns), count);
    }
    if constexpr (!kSingles) batch.remaining -= count;
    if constexpr (kElaborate) {
      note_completion(batch, notes_[id], count);
      // A validated batch holds its slots until all of it has been checked.
      if (spec_.validate) {
        if (batch.remaining == 0 && !reads_back(notes_[id].kind)) finish(id);
        return count;
      }
    }
    retire(id, count);
    return count;
  }

  void note_completion(const Batch& batch, const BatchNotes& notes, uint32_t count) {
    const uint64_t end = notes.pattern_sequence + batch.operations - batch.remaining;
    for (uint64_t sequence = end - count; sequence < end; sequence++) {
      if (TracedOperation* entry = trace_of(sequence)) entry->completed_ns = polled_at_ns_;
    }
    if (spec_.pace != Pace::kBursts || batch.remaining != 0) return;
    if (!burst_parts.push({notes.burst_due_ns, clock::elapsed(batch.due_ns, polled_at_ns_), notes.cycle})) {
      stop_flag_.fail({Failure::Cause::kBacklog});
    }
  }

  // Checks what a validated batch brought back. A SEND is checked by its receiver.
  void finish(uint32_t id) {
    const Batch& batch = batches_[id];
    const KindSpec& kind = spec_.kinds[notes_[id].kind];
    for (uint32_t i = 0; i < batch.operations && !is_send(kind.opcode); i++) {
      const QpSpec& qp = send_queues_[batch.qp_index].spec;
      const uint64_t sequence = notes_[id].qp_sequence + i;
      const bool is_right =
          is_atomic(kind.opcode)
              ? validation::check_fetched(qp, kind, sequence, notes_[id].atomic_sequence + i, stop_flag_)
              : validation::check_landing(qp, kind, sequence, stop_flag_);
      if (!is_right) break;
      validated.add(1);
    }
    retire(id, batch.operations);
  }

  [[gnu::always_inline]] void retire(uint32_t id, uint32_t count) {
    const Batch& batch = batches_[id];
    SendQueue& sq = send_queues_[batch.qp_index];
    if (kSingles || batch.remaining == 0) {
      if (!shared_cq_) sq.awaited--;
      if constexpr (kSplit) {
        retired_batches_.push(id);
      } else {
        free_batches_[free_count_++] = id;
      }
    }
    if (!kSplit && sq.parked) {
      sq.parked = false;
      open_qps_[open_count_++] = batch.qp_index;
    }
    sq.retired.add(count);
    if constexpr (kElaborate) retired.add(count);
  }

  [[gnu::cold]] void fail_batch(const ibv_wc& completion) {
    const Batch& batch = batches_[static_cast<uint32_t>(completion.wr_id)];
    fail_completion(completion, spec_.kinds[batch.series % kind_count_].opcode,
                    send_queues_[batch.qp_index].retired.get());
  }

  ibv_cq* shared_cq_ = nullptr;
  std::vector<SendQueue*> busy_queues_;
  alignas(64) ibv_wc completions_[kPollBatch];
};

}  // namespace verbslab

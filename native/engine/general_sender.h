// The loop for any mix of operations over any queue pairs, at any pace. Every operation is timed.
// This half posts. completion_poller.h, which it extends, is the half that polls.
#pragma once

#include "engine/arrivals.h"
#include "engine/completion_poller.h"

namespace verbslab {

template <Variant kVariant>
class GeneralSender final : public CompletionPoller<kVariant> {
  using Base = CompletionPoller<kVariant>;
  using Base::budget_, Base::post_until_ns_, Base::resumed_at_ns_;
  using Base::kElaborate, Base::kSplit, Base::kSingles;
  using Base::open_qps_, Base::open_count_;
  using Base::spec_, Base::send_queues_, Base::batches_, Base::notes_, Base::free_batches_, Base::free_count_;

 public:
  GeneralSender(const EngineSpec& spec, StopFlag& stop_flag)
      : Base(spec, stop_flag), arrivals_(spec), random_(spec.seed) {
    for (const KindSpec& kind : spec.kinds) {
      wr_lists_.emplace_back(kind, spec.batch, spec.signal_every > 1);
      if (spec.validate)
        read_backs_.emplace_back(KindSpec{IBV_WR_RDMA_READ, kind.size_bytes}, spec.batch, true);
    }
  }

  bool post() {
    if constexpr (kSplit) this->reclaim_batches();
    if (spec_.pace == Pace::kClosed) return post_closed_loop();
    const uint64_t now_ns = clock::now();
    if constexpr (!kSplit) this->notice_time(now_ns);
    if (!this->may_post(now_ns)) return false;
    if constexpr (kElaborate) {
      if (spec_.pace == Pace::kBursts) return post_bursts(now_ns);
    }
    return post_open_loop(now_ns);
  }

  // For the posting thread: when it next has something to do, unless that hangs on a completion.
  uint64_t next_due_ns() const { return next_due_ns_; }

 private:
  // A backlog is worked off a little at a time, so that completions do not wait for all of it.
  static constexpr int kPostsPerTurn = 16;
  static constexpr int kQuickTries = 3;
  static constexpr uint32_t kNoQp = UINT32_MAX;

  uint32_t batch_within(uint64_t budget) const {
    return kSingles ? 1 : std::min<uint64_t>(spec_.batch, budget);
  }

  uint32_t choose_qp() {
    if (spec_.random_qps) return random_.below(this->qp_count_);
    const uint32_t qp_index = next_qp_;
    next_qp_ = qp_index + 1 == this->qp_count_ ? 0 : qp_index + 1;
    return qp_index;
  }

  uint32_t choose_kind() {
    if (kSingles || this->kind_count_ == 1) return 0;
    double draw = random_.fraction();
    uint32_t kind = 0;
    while (kind + 1 < this->kind_count_ && (draw -= spec_.kinds[kind].share) >= 0) kind++;
    return kind;
  }

  // For when the chosen queue is full. A few more turns or draws are cheaper than a look at every queue.
  [[gnu::noinline]] uint32_t choose_other_qp(uint32_t count) {
    for (int tried = 0; tried < kQuickTries; tried++) {
      if (const uint32_t qp_index = choose_qp(); send_queues_[qp_index].has_room_for(count)) return qp_index;
    }
    return kNoQp;
  }

  // Lists the queues that have room for `count`, in turn. Returns how many there are.
  uint32_t list_open_qps(uint32_t count) {
    uint32_t* open = open_qps_.data();
    const SendQueue* const queues = send_queues_.data();
    const auto list = [&](uint32_t from, uint32_t to) {
      for (uint32_t qp_index = from; qp_index < to; qp_index++) {
        if (queues[qp_index].has_room_for(count)) *open++ = qp_index;
      }
    };
    list(next_qp_, this->qp_count_);
    list(0, next_qp_);
    return open - open_qps_.data();
  }

  // The next two go on with a closed loop's turn when most queues are full, where a search for each post
  // would cost as many steps as there are queues. They return `done` with their own posts added.

  [[gnu::noinline]] uint64_t post_to_open_in_turn(uint64_t room, uint64_t budget, uint64_t done) {
    uint32_t listed = list_open_qps(batch_within(budget - done));
    // A lap moves the queues that stay open to the front of the list.
    for (uint32_t count, place = 0, kept = 0;
         listed != 0 && done < room && (count = batch_within(budget - done)) <= room - done;) {
      if (kSplit && free_count_ == 0) break;
      const uint32_t qp_index = open_qps_[place];
      next_qp_ = qp_index + 1 == this->qp_count_ ? 0 : qp_index + 1;
      done += count;
      if (!post_batch(qp_index, count, 0, nullptr)) break;
      if (send_queues_[qp_index].has_room_for(count)) open_qps_[kept++] = qp_index;
      if (++place == listed) listed = std::exchange(kept, 0), place = 0;
    }
    return done;
  }

  // Draws need no order, so completions keep this list up to date, unless they are another thread's.
  [[gnu::noinline]] uint64_t post_to_open_at_random(uint64_t room, uint64_t budget, uint64_t done) {
    uint32_t* const open = open_qps_.data();
    uint32_t listed = kSplit ? list_open_qps(batch_within(budget - done)) : open_count_;
    for (uint32_t count;
         listed != 0 && done < room && (count = batch_within(budget - done)) <= room - done;) {
      if (kSplit && free_count_ == 0) break;
      const uint32_t place = random_.below(listed), qp_index = open[place];
      SendQueue& sq = send_queues_[qp_index];
      if (sq.has_room_for(count)) {
        done += count;
        if (!post_batch(qp_index, count, 0, nullptr)) break;
        if (sq.has_room_for(count)) continue;
      }
      open[place] = open[--listed];
      if constexpr (!kSplit) sq.parked = true;
    }
    open_count_ = listed;
    return done;
  }

  // A full queue is passed over, or one slow peer would set the pace for all.
  bool post_closed_loop() {
    if (!this->may_post(kSplit ? clock::now() : this->polled_at_ns_)) return false;
    const uint64_t room = std::min(spec_.max_outstanding - this->outstanding(), budget_);
    const uint64_t budget = budget_;
    uint64_t done = 0;
    for (uint32_t count; done < room && (count = batch_within(budget - done)) <= room - done;) {
      if (kSplit && free_count_ == 0) break;
      uint32_t qp_index = choose_qp();
      if (__builtin_expect(!send_queues_[qp_index].has_room_for(count), 0) &&
          (qp_index = choose_other_qp(count)) == kNoQp) {
        done = spec_.random_qps ? post_to_open_at_random(room, budget, done)
                                : post_to_open_in_turn(room, budget, done);
        break;
      }
      done += count;
      if (!post_batch(qp_index, count, 0, nullptr)) break;
    }
    if constexpr (!kElaborate) count_posted(done);
    return done != 0;
  }

  void follow_restart() {
    if (arrivals_.origin_ns() != resumed_at_ns_) arrivals_.restart(resumed_at_ns_);
  }

  bool post_open_loop(uint64_t now_ns) {
    follow_restart();
    int posts = 0;
    for (; posts < kPostsPerTurn && budget_ != 0 && arrivals_.due_ns() <= now_ns; posts++) {
      if (waiting_qp_ == kNoQp) waiting_qp_ = choose_qp();
      if (!post_if_room(waiting_qp_, arrivals_.due_ns(), nullptr)) return posts != 0;
      waiting_qp_ = kNoQp;
      arrivals_.advance();
    }
    next_due_ns_ = std::min(arrivals_.due_ns(), post_until_ns_);
    return posts != 0;
  }

  uint64_t due_of(const BurstOrder& order) const {
    return this->start_ns_ + order.due_ns + this->clock_correction_ns.load(std::memory_order_relaxed);
  }

  bool post_bursts(uint64_t now_ns) {
    next_due_ns_ = post_until_ns_;
    bool posted_any = false;
    Ring<BurstOrder>& orders = this->burst_orders;
    for (const BurstOrder* order; budget_ != 0 && (order = orders.front()); orders.pop()) {
      const uint64_t due_ns = due_of(*order);
      next_due_ns_ = std::min(due_ns, post_until_ns_);
      if (due_ns > now_ns || !post_if_room(order->qp_index, due_ns, order)) break;
      posted_any = true;
    }
    return posted_any;
  }

  void on_time_up() override {
    next_due_ns_ = clock::kNever;
    uint64_t batches = 0;
    if (spec_.pace == Pace::kBursts) {
      Ring<BurstOrder>& orders = this->burst_orders;
      for (; orders.front() && due_of(*orders.front()) < post_until_ns_; orders.pop()) batches++;
    } else if (spec_.pace != Pace::kClosed) {
      follow_restart();
      batches = arrivals_.batches_due_before(post_until_ns_);
    }
    this->never_posted.add(std::min(batches * spec_.batch, budget_));
  }

  bool post_if_room(uint32_t qp_index, uint64_t due_ns, const BurstOrder* order) {
    const uint32_t count = batch_within(budget_);
    if (!send_queues_[qp_index].has_room_for(count) || this->outstanding() + count > spec_.max_outstanding ||
        free_count_ == 0) {
      next_due_ns_ = post_until_ns_;
      return false;
    }
    const bool accepted = post_batch(qp_index, count, due_ns, order);
    if constexpr (!kElaborate) count_posted(count);
    return accepted;
  }

  void count_posted(uint64_t operations) {
    budget_ -= operations;
    this->posted.add(operations);
  }

  // The plain variants leave count_posted() to the caller, which can do it once for many posts.
  [[gnu::always_inline]] bool post_batch(uint32_t qp_index, uint32_t count, uint64_t due_ns,
                                         const BurstOrder* order) {
    SendQueue& sq = send_queues_[qp_index];
    const uint32_t kind = choose_kind();
    const uint32_t id = free_batches_[--free_count_];
    ibv_send_wr* const first = wr_lists_[kind].end() - count;
    for (uint32_t i = 0; i < count; i++) {
      first[i].wr_id = id;
      sq.cursor.aim(first[i]);
    }
    if constexpr (kElaborate) {
      notes_[id] = {sq.posted, this->posted.get(), order ? order->due_ns : 0, kind, order ? order->cycle : 0};
      prepare_payloads(sq, kind, first, count, id);
      count_posted(count);
    }
    const uint32_t series = kSingles ? qp_index : qp_index * this->kind_count_ + kind;
    Batch& batch = batches_[id];
    batch.due_ns = due_ns;
    batch.qp_index = qp_index;
    batch.series = series;
    batch.operations = batch.remaining = count;
    sq.posted += count;
    if constexpr (!kSplit) this->await(sq, series, count);

    ibv_qp* const qp = sq.qp;
    ibv_send_wr* refused;
    const uint64_t posted_ns = batch.posted_ns = clock::now();
    if constexpr (kSplit) this->posted_batches_.push(id);
    int error = ibv_post_send(qp, first, &refused);
    if constexpr (kElaborate) {
      trace_post(count, {0, due_ns ? due_ns : posted_ns, posted_ns, 0, 0, qp_index, kind});
      if (error == 0 && this->reads_back(kind))
        error = ibv_post_send(qp, read_backs_[kind].end() - count, &refused);
    }
    if (__builtin_expect(error != 0, 0)) this->fail_post(qp, error, first->opcode);
    return error == 0;
  }

  void prepare_payloads(SendQueue& sq, uint32_t kind_index, ibv_send_wr* requests, uint32_t count,
                        uint32_t id) {
    if (!spec_.populate && !spec_.validate) return;
    const KindSpec& kind = spec_.kinds[kind_index];
    if (is_atomic(kind.opcode)) notes_[id].atomic_sequence = sq.cursor.atomics_aimed() - count;
    for (uint32_t i = 0; i < count; i++) {
      const uint64_t sequence = sq.posted + i;
      if (traits_of(kind.opcode).carries_payload) {
        validation::populate(sq.spec, requests[i], is_send(kind.opcode) ? sq.sends++ : sequence);
      } else if (spec_.validate && is_atomic(kind.opcode)) {
        validation::prepare_fetch(sq.spec, sequence, notes_[id].atomic_sequence + i, requests[i]);
      } else if (spec_.validate) {
        validation::prepare_read(sq.spec, kind, sequence, requests[i], requests[i]);
      }
      if (this->reads_back(kind_index)) {
        ibv_send_wr& read = (read_backs_[kind_index].end() - count)[i];
        read.wr_id = id | kReadBack;
        validation::prepare_read(sq.spec, kind, sequence, requests[i], read);
      }
    }
  }

  // For the last `count` operations.
  void trace_post(uint32_t count, const TracedOperation& post) {
    uint64_t after_post_ns = 0;
    for (uint64_t end = this->posted.get(), sequence = end - count; sequence < end; sequence++) {
      TracedOperation* const entry = this->trace_of(sequence);
      if (!entry) continue;
      if (after_post_ns == 0) after_post_ns = clock::now();
      // Field by field, because the polling thread may already have written the completion.
      entry->sequence = sequence;
      entry->due_ns = post.due_ns;
      entry->before_post_ns = post.before_post_ns;
      entry->after_post_ns = after_post_ns;
      entry->qp_index = post.qp_index;
      entry->kind = post.kind;
    }
  }

  std::vector<WrList> wr_lists_, read_backs_;
  Arrivals arrivals_;
  Random random_;
  uint32_t next_qp_ = 0, waiting_qp_ = kNoQp;
  uint64_t next_due_ns_ = clock::kNever;
};

}  // namespace verbslab

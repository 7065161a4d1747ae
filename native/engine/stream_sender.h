// The fastest loop: one operation on one queue pair, in closed loop. Every completion is checked and
// counted. About one post in 64, drawn at random so as not to beat with the loop, is timed.
#pragma once

#include "engine/random.h"
#include "engine/requests.h"
#include "engine/sender.h"

namespace verbslab {

class StreamSender final : public Sender {
 public:
  StreamSender(const EngineSpec& spec, StopFlag& stop_flag)
      : Sender(spec, stop_flag),
        qp_(spec.qps.front().ibv),
        limit_(std::min<uint64_t>(spec.max_outstanding, spec.qps.front().send_depth)),
        samples_(limit_ + 1),
        random_(spec.seed) {
    // Enough ready-made batches to go once through the slots, and evenly through the keys.
    const QpSpec& qp = spec.qps.front();
    const size_t keys = std::max(qp.local_keys.size(), qp.remote_keys.size());
    const size_t count = ((qp.slots + spec.batch - 1) / spec.batch + keys - 1) / keys * keys;
    Cursor cursor(qp);
    for (size_t i = 0; i < count; i++) {
      WrList& wr_list = wr_lists_.emplace_back(spec.kinds.front(), spec.batch, spec.signal_last_only);
      for (ibv_send_wr& request : wr_list) {
        cursor.aim(request);
        // The id is how many operations its completion stands for.
        request.wr_id = spec.signal_last_only ? spec.batch : 1;
      }
    }
    // Overlong, so that a run of posts needs no test for the end of the list.
    for (size_t i = 0; i < count + kLongestRun; i++)
      heads_.push_back({wr_lists_[i % count].begin(), i % count});
  }

  bool post() {
    if (!may_post(polled_at_ns_)) return false;
    const uint32_t batch = spec_.batch;
    const uint64_t room = std::min(limit_ - outstanding(), budget_);
    if (room < batch) return room == budget_ && post_remainder();

    for (uint32_t posts = static_cast<uint32_t>(room) / batch; posts != 0;) {
      if (until_sample_ == 0) {
        until_sample_ = kLongestRun / 3 + random_.below(kLongestRun * 2 / 3);
        samples_.push({posted.get() + random_.below(batch), clock::now()});
      }
      const uint32_t run = std::min(posts, until_sample_);
      if (!post_run(run)) break;
      posts -= run;
      until_sample_ -= run;
    }
    return true;
  }

  bool poll() {
    const int count = ibv_poll_cq(qp_->send_cq, kPollBatch, completions_);
    if (count <= 0) {
      if (count < 0) stop_flag_.fail({Failure::Cause::kPoll, qp_->qp_num, count});
      return false;
    }
    // The fence is worth its price only where a latency may be about to end.
    notice_time(last_completion_ns_ = samples_.front() ? clock::now_after_loads() : clock::now());
    uint64_t operations = 0;
    unsigned statuses = 0;
#pragma GCC unroll 4
    for (int i = 0; i < count; i++) {
      operations += completions_[i].wr_id;
      statuses |= completions_[i].status;
    }
    if (__builtin_expect(statuses != IBV_WC_SUCCESS, 0)) operations = count_until_failure();

    Tally& tally = recorder.tally(0);
    tally.completed += operations;
    completed.add(operations);
    retired.add(operations);
    for (const Sample* sample; (sample = samples_.front()) && sample->sequence < retired.get();
         samples_.pop()) {
      tally.record(clock::elapsed(sample->posted_ns, polled_at_ns_), 1);
    }
    return true;
  }

  uint64_t next_due_ns() const { return clock::kNever; }

 private:
  static constexpr uint32_t kLongestRun = 96;

  struct Head {
    ibv_send_wr* request;
    size_t index;
  };

  struct Sample {
    uint64_t sequence, posted_ns;
  };

  bool post_run(uint32_t posts) {
    ibv_qp* const qp = qp_;
    const auto post_send = qp->context->ops.post_send;
    const Head* const first = &heads_[next_wr_list_];
    ibv_send_wr* refused;
    for (const Head* head = first; head != first + posts; head++) {
      if (const int error = post_send(qp, head->request, &refused); __builtin_expect(error != 0, 0)) {
        count_posted((head - first) * spec_.batch + (refused - head->request));
        fail_post(qp, error, head->request->opcode);
        return false;
      }
    }
    next_wr_list_ = first[posts].index;
    count_posted(uint64_t{posts} * spec_.batch);
    return true;
  }

  // The count does not divide into batches, and this is the very last post.
  bool post_remainder() {
    ibv_send_wr* const end = wr_lists_.front().end();
    if (spec_.signal_last_only) end[-1].wr_id = budget_;
    ibv_send_wr* refused;
    if (const int error = ibv_post_send(qp_, end - budget_, &refused)) {
      fail_post(qp_, error, end[-1].opcode);
    } else {
      count_posted(budget_);
    }
    return true;
  }

  void count_posted(uint64_t operations) {
    recorder.tally(0).posted += operations;
    posted.add(operations);
    budget_ -= operations;
  }

  [[gnu::cold]] uint64_t count_until_failure() {
    uint64_t operations = 0;
    const ibv_wc* completion = completions_;
    for (; completion->status == IBV_WC_SUCCESS; completion++) operations += completion->wr_id;
    fail_completion(*completion, spec_.kinds.front().opcode, completed.get() + operations);
    return operations;
  }

  ibv_qp* const qp_;
  const uint64_t limit_;
  std::vector<WrList> wr_lists_;
  std::vector<Head> heads_;
  size_t next_wr_list_ = 0;
  uint32_t until_sample_ = 0;
  Ring<Sample> samples_;
  Random random_;
  alignas(64) ibv_wc completions_[kPollBatch];
};

}  // namespace verbslab

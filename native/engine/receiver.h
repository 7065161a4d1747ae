// The target's side of SENDs and of WRITEs with immediate data: keeps receives posted, counts and checks.
#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "engine/failure.h"
#include "engine/ring.h"
#include "engine/spec.h"

namespace verbslab {

class Receiver {
 public:
  Receiver(const EngineSpec& spec, StopFlag& stop_flag);

  bool has_qps() const { return !inboxes_.empty(); }
  // Fills every receive queue. The queue pairs must have left RESET.
  void post_all();

  // Polls a few queues, and reposts what it took.
  bool poll() {
    bool found = false;
    for (size_t i = 0; i < queues_per_turn_; i++) {
      // A full batch means that there is more, and a turn must repost as much as the peer's turn can send.
      for (int round = 0, count = kMostAtOnce; round < kMostRounds && count == kMostAtOnce; round++) {
        count = take(queues_[next_queue_], kMostAtOnce);
        if (count <= 0) break;
        digest(count);
        found = true;
      }
      if (++next_queue_ == queues_.size()) next_queue_ = 0;
    }
    return found;
  }

  // How many calls of poll() it takes to look at every queue.
  size_t turns_per_sweep() const { return queues_.empty() ? 1 : (queues_.size() - 1) / queues_per_turn_ + 1; }

  bool sweep() {
    bool found = false;
    for (size_t turn = turns_per_sweep(); turn != 0; turn--) found |= poll();
    return found;
  }

  // poll() in two halves, for a ping-pong, which answers in between.
  bool take_one() { return take(queues_.front(), 1) > 0; }
  void digest(int count) { is_shared_ ? digest_from<true>(count) : digest_from<false>(count); }

  // By the QP's place in the spec.
  uint64_t received(size_t qp_index) const { return received_[qp_index].get(); }
  Counter validated;

 private:
  static constexpr int kMostAtOnce = 32;
  static constexpr int kMostRounds = 16;

  struct Inbox {
    const QpSpec* qp;
    uint32_t qp_index;
    uint64_t sends = 0;
  };

  // Returns how many succeeded.
  int take(ibv_cq* queue, int most) {
    const int count = ibv_poll_cq(queue, most, completions_);
    return count == 0 ? 0 : count_successes(count);
  }
  int count_successes(int count);
  void describe(int at, uint64_t id);
  template <bool kShared>
  void digest_from(int count);
  template <bool kShared>
  void post(int from, int to);
  void check(Inbox& inbox, const ibv_wc& completion);

  const EngineSpec& spec_;
  StopFlag& stop_flag_;
  std::vector<Inbox> inboxes_;
  // Every inbox's receives go to one SRQ, so a receive's id says only whose buffer it has.
  bool is_shared_ = false;
  std::unordered_map<uint32_t, uint32_t> inbox_by_qp_number_;
  std::unique_ptr<Counter[]> received_;
  std::vector<ibv_cq*> queues_;
  size_t queues_per_turn_ = 0, next_queue_ = 0;
  ibv_wc completions_[kMostAtOnce];
  ibv_recv_wr requests_[kMostAtOnce];
  ibv_sge pieces_[kMostAtOnce];
};

}  // namespace verbslab

// Compares clocks over the fabric, again and again, since clocks drift apart by microseconds each second.
//
// A member sends a message and the reference answers with its time. That time lies between the member's
// own two readings whatever delayed either end, so half of the quickest round trip bounds the error.
#pragma once

#include <atomic>
#include <mutex>
#include <thread>
#include <vector>

#include "verbs/table.h"

namespace verbslab {

struct ClockLinkSpec {
  const VerbsTable* verbs = nullptr;
  bool is_reference = false;
  // They share one completion queue. A member has one, and the reference one for each member.
  std::vector<ibv_qp*> queue_pairs;
  // Registered, with kBytesPerQueuePair for each.
  uint64_t buffer = 0;
  uint32_t key = 0;
};

class ClockLink {
 public:
  static constexpr uint32_t kBytesPerQueuePair = 64;

  struct Comparison {
    uint64_t rounds = 0;
    // The reference's clock less ours.
    int64_t offset_ns = 0;
    // The most by which an offset may have been wrong while it was in use, drift included.
    uint64_t worst_error_ns = 0;
    bool broken = false;
  };

  explicit ClockLink(ClockLinkSpec spec);
  ~ClockLink() { stop(); }
  // Once the other ends can receive.
  void start();
  void stop();
  Comparison comparison() const;

 private:
  void answer_members();
  void follow_reference();
  bool exchange(int64_t& offset_ns, uint64_t& uncertainty_ns);
  bool expect(size_t index);
  bool send(size_t index);
  // Polls once. Finding nothing, it naps if it may, and otherwise only gives way.
  bool next_completion(ibv_wc& completion, bool may_nap);
  uint64_t address(size_t index, bool inbound) const;

  const ClockLinkSpec spec_;
  Wakeup wakeup_;
  std::atomic<bool> stopped_{false}, broken_{false};
  mutable std::mutex mutex_;
  Comparison comparison_;
  std::thread thread_;
};

}  // namespace verbslab

// What a thread does when it found no work. With a core to itself on a real adapter: nothing, it spins.
#pragma once

#include <sched.h>

#include <algorithm>

#include "engine/clock.h"
#include "verbs/wakeup.h"

namespace verbslab {

class Idler {
 public:
  // `device_wakes`: the device wakes the thread whenever there is something to poll.
  Idler(Wakeup& wakeup, bool device_wakes, bool share_cores)
      : wakeup_(wakeup), device_wakes_(device_wakes), spins_(!device_wakes && !share_cores) {}

  bool spins() const { return spins_; }

  // Call before looking for work, so that a wake-up during the look is not slept through.
  void listen() {
    if (!spins_) seen_ = wakeup_.count();
  }

  // `expects_completions`: work may turn up before `wake_ns`.
  void rest(uint64_t now_ns, uint64_t wake_ns, bool expects_completions) {
    // Waking takes some tens of microseconds, so a sleep ends early and the rest is waited out awake.
    constexpr uint64_t kWakeUpNs = 60 * clock::kMicrosecond;
    constexpr uint64_t kLongestSleepNs = 100 * clock::kMillisecond;
    const uint64_t sleep_ns = std::min(clock::elapsed(now_ns + kWakeUpNs, wake_ns), kLongestSleepNs);
    if (sleep_ns == 0 || (expects_completions && !device_wakes_)) {
      sched_yield();
    } else {
      wakeup_.wait(seen_, sleep_ns);
    }
  }

 private:
  Wakeup& wakeup_;
  const bool device_wakes_, spins_;
  uint32_t seen_ = 0;
};

}  // namespace verbslab

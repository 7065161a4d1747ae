// Tells whether a closed loop is held back by its own thread, and not by the adapter or the link.
#pragma once

#include "engine/clock.h"
#include "engine/ring.h"

namespace verbslab {

// Behind a slow link, a thread finds its CQs empty, or finds a few completions while the adapter holds the
// rest of the window. A thread that is the limit never finds them empty, and finds much of the window done.
class Saturation {
 public:
  explicit Saturation(uint64_t window) : window_(window) {}

  // For the polling thread, after each look at all its CQs. `more_waited`: a poll took all that it could.
  void note_look(uint64_t operations, bool more_waited, uint64_t now_ns) {
    if (operations == 0) return void(was_idle_ = true);
    const uint64_t gap_ns = last_ns_ == 0 ? 0 : clock::elapsed(last_ns_, now_ns);
    (!was_idle_ && (more_waited || 4 * operations >= window_) ? behind_ns_ : ahead_ns_).add(gap_ns);
    last_ns_ = now_ns;
    was_idle_ = false;
  }

  // For any thread: the part of its time, from 0 to 1, for which the polling thread was behind.
  double share() const {
    const double behind_ns = behind_ns_.get();
    return behind_ns == 0 ? 0 : behind_ns / (behind_ns + ahead_ns_.get());
  }

 private:
  const uint64_t window_;
  uint64_t last_ns_ = 0;
  bool was_idle_ = false;
  Counter behind_ns_, ahead_ns_;
};

}  // namespace verbslab

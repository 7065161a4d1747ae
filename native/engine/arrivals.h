// The instants at which an open loop's batches fall due. They never depend on when posts really happen.
#pragma once

#include <cmath>

#include "engine/random.h"
#include "engine/spec.h"

namespace verbslab {

class Arrivals {
 public:
  explicit Arrivals(const EngineSpec& spec)
      : pace_(spec.pace), mean_gap_ns_(spec.mean_interval_ns * spec.batch), random_(~spec.seed) {}

  void restart(uint64_t origin_ns) {
    origin_ns_ = due_ns_ = origin_ns;
    // Each instant is then the nearest whole nanosecond.
    fraction_ns_ = 0.5;
    if (pace_ != Pace::kFixed) advance();
  }

  void advance() {
    // Whole and fractional nanoseconds are kept apart, so that rounding never adds up.
    const double gap_ns = std::min(fraction_ns_ + draw_gap_ns(), 1e18);
    const auto whole_ns = static_cast<int64_t>(gap_ns);
    due_ns_ += whole_ns;
    fraction_ns_ = gap_ns - static_cast<double>(whole_ns);
  }

  uint64_t origin_ns() const { return origin_ns_; }
  uint64_t due_ns() const { return due_ns_; }

  // Exact for fixed gaps, and the expected number otherwise.
  uint64_t batches_due_before(uint64_t end_ns) const {
    return due_ns_ < end_ns ? std::ceil((static_cast<double>(end_ns - due_ns_) - fraction_ns_) / mean_gap_ns_)
                            : 0;
  }

 private:
  double draw_gap_ns() {
    if (pace_ == Pace::kUniform) return 2 * mean_gap_ns_ * random_.fraction();
    if (pace_ == Pace::kPoisson) return -mean_gap_ns_ * std::log(1 - random_.fraction());
    return mean_gap_ns_;
  }

  const Pace pace_;
  const double mean_gap_ns_;
  Random random_;
  uint64_t origin_ns_ = 0, due_ns_ = 0;
  double fraction_ns_ = 0;
};

}  // namespace verbslab

// Seeded random numbers for the hot path (SplitMix64).
#pragma once

#include <cstdint>

namespace verbslab {

constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

constexpr uint64_t scramble(uint64_t value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
  value = (value ^ value >> 27) * 0x94d049bb133111eb;
  return value ^ value >> 31;
}

class Random {
 public:
  explicit Random(uint64_t seed) : state_(scramble(seed + kGoldenGamma)) {}

  uint64_t next() { return scramble(state_ += kGoldenGamma); }
  // From 0 up to, but never, 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  uint32_t below(uint32_t bound) { return (next() >> 32) * bound >> 32; }

 private:
  uint64_t state_;
};

}  // namespace verbslab

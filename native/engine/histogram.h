// One interval's count and latencies for one queue pair and operation. The buckets are those of
// src-shared/rdma/traffic/histogram.ts, which holds the error bound and does all merging.
#pragma once

#include <algorithm>
#include <cstdint>

namespace verbslab {

constexpr unsigned kSubBucketBits = 6;
// Almost five hours. Anything longer shares the last bucket.
constexpr uint64_t kLongestLatencyNs = (uint64_t{1} << 44) - 1;

constexpr unsigned bucket_of(uint64_t ns) {
  const uint64_t capped = std::min(ns, kLongestLatencyNs);
  const unsigned shift = 63 - __builtin_clzll(capped | 1u << kSubBucketBits) - kSubBucketBits;
  return (shift << kSubBucketBits) + (capped >> shift);
}

constexpr unsigned kBuckets = bucket_of(kLongestLatencyNs) + 1;
static_assert(bucket_of(127) == 127 && bucket_of(128) == 128 && bucket_of(130) == 129 && kBuckets == 2496);

// Apart from `high_counts`, all zero bytes is the empty tally.
struct alignas(64) Tally {
  uint64_t posted;
  uint64_t completed;
  uint64_t sum_ns;
  uint64_t inverted_min_ns;
  uint64_t max_ns;
  // A count has 32 bits, which hold an interval's worth: none lasts two seconds. The upper halves lie
  // apart, since among thousands of series few counts are large, and untouched memory costs nothing.
  uint16_t* high_counts;
  bool uses_high_counts;
  uint16_t low_counts[kBuckets];

  void record(uint64_t ns, uint32_t times) {
    const unsigned bucket = bucket_of(ns);
    const uint32_t count = low_counts[bucket] + times;
    low_counts[bucket] = count;
    if (__builtin_expect(count >> 16, 0)) high_counts[bucket] += count >> 16, uses_high_counts = true;
    sum_ns += ns * times;
    if (__builtin_expect(~ns > inverted_min_ns, 0)) inverted_min_ns = ~ns;
    if (__builtin_expect(ns > max_ns, 0)) max_ns = ns;
  }
};

}  // namespace verbslab

// Cuts a pattern's time into intervals of a second, and keeps a tally for each series in each.
//
// There are two banks of tallies. The polling thread fills one and switches at the exact boundary, while
// another thread empties the other. So a second's figures never depend on when they were fetched.
#pragma once

#include <atomic>
#include <cstdint>
#include <mutex>
#include <vector>

#include "engine/clock.h"
#include "engine/histogram.h"
#include "memory/pages.h"

namespace verbslab {

// Numbered as Stage in verbslab.proto.
enum class Stage { kWarmUp = 1, kWindow = 2, kCoolDown = 3 };

struct Interval {
  Stage stage;
  uint32_t index;
  uint64_t start_ns, end_ns;
  // For each series in use: its number, posted, completed, sum, min, max, and how many buckets it uses.
  std::vector<double> tallies;
  // Those buckets and their counts, one series after another.
  std::vector<uint16_t> buckets;
  std::vector<uint32_t> counts;
};

class Recorder {
 public:
  Recorder(uint32_t series, uint64_t window_ns, int numa_node);

  // For the polling thread.

  // With kNever for `window_start_ns`, the warm-up lasts until open_window().
  void begin(uint64_t start_ns, uint64_t window_start_ns);
  void open_window(uint64_t now_ns);
  // For a loop that ends its window by itself.
  void open_cool_down(uint64_t now_ns) { close(now_ns), open(Stage::kCoolDown, 0, now_ns); }
  void end(uint64_t now_ns);
  Stage stage() const { return open_.stage; }
  uint64_t boundary_ns() const { return open_.end_ns; }
  Tally& tally(uint32_t series) { return bank_[series]; }
  void advance(uint64_t now_ns) {
    if (__builtin_expect(now_ns >= open_.end_ns, 0)) cross_boundaries(now_ns);
  }

  // For any other thread.

  bool has_intervals() const { return waiting_.load(); }
  std::vector<Interval> take_intervals();

 private:
  struct Span {
    Stage stage;
    uint32_t index;
    uint64_t start_ns, end_ns;
  };

  void cross_boundaries(uint64_t now_ns);
  void open(Stage stage, uint32_t index, uint64_t start_ns);
  void close(uint64_t end_ns);
  void empty_closed_bank();

  const uint32_t series_;
  const uint64_t window_ns_;
  Pages memory_, high_counts_;
  Tally* bank_;
  Span open_{Stage::kWarmUp, 0, 0, clock::kNever};
  uint64_t window_start_ns_ = clock::kNever;

  Span closed_{};
  Tally* closed_bank_;
  std::atomic<bool> closed_bank_full_{false};
  std::atomic<bool> waiting_{false};
  std::mutex mutex_;
  std::vector<Interval> finished_;
};

}  // namespace verbslab

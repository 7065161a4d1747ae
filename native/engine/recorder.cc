#include "engine/recorder.h"

#include <utility>

namespace verbslab {
namespace {

// Beyond this, one thread cannot give every series 65,536 samples in one bucket in one second.
constexpr uint32_t kMostSeriesWithLargeCounts = 512;

}  // namespace

Recorder::Recorder(uint32_t series, uint64_t window_ns, int numa_node)
    : series_(series),
      window_ns_(window_ns),
      memory_(2 * sizeof(Tally) * series, numa_node),
      high_counts_(2 * sizeof(Tally::low_counts) * series, numa_node, series <= kMostSeriesWithLargeCounts),
      bank_(reinterpret_cast<Tally*>(memory_.data())),
      closed_bank_(bank_ + series) {
  for (size_t i = 0; i < 2 * size_t{series}; i++) {
    bank_[i].high_counts = reinterpret_cast<uint16_t*>(high_counts_.data()) + i * kBuckets;
  }
}

void Recorder::begin(uint64_t start_ns, uint64_t window_start_ns) {
  window_start_ns_ = window_start_ns;
  open(start_ns == window_start_ns ? Stage::kWindow : Stage::kWarmUp, 0, start_ns);
}

void Recorder::open_window(uint64_t now_ns) {
  close(now_ns);
  // Closing may have taken time, which is not the traffic's.
  window_start_ns_ = clock::now();
  open(Stage::kWindow, 0, window_start_ns_);
}

void Recorder::end(uint64_t now_ns) {
  close(std::max(now_ns, open_.start_ns));
  open_.end_ns = clock::kNever;
}

void Recorder::open(Stage stage, uint32_t index, uint64_t start_ns) {
  uint64_t end_ns = start_ns + clock::kSecond;
  // The warm-up's odd part joins its last second, so that the window does not open with both banks full.
  if (stage == Stage::kWarmUp && end_ns + clock::kSecond > window_start_ns_) end_ns = window_start_ns_;
  if (stage == Stage::kWindow) end_ns = std::min(end_ns, window_start_ns_ + window_ns_);
  open_ = {stage, index, start_ns, end_ns};
}

void Recorder::cross_boundaries(uint64_t now_ns) {
  while (now_ns >= open_.end_ns) {
    const Span last = open_;
    close(last.end_ns);
    if (last.stage == Stage::kWarmUp && last.end_ns == window_start_ns_) {
      open(Stage::kWindow, 0, last.end_ns);
    } else if (last.stage == Stage::kWindow && last.end_ns == window_start_ns_ + window_ns_) {
      open(Stage::kCoolDown, 0, last.end_ns);
    } else {
      open(last.stage, last.index + 1, last.end_ns);
    }
  }
}

void Recorder::close(uint64_t end_ns) {
  // Rare: nobody fetched the last interval in time. Pausing for it beats mixing two intervals.
  if (closed_bank_full_.load()) {
    const std::lock_guard lock(mutex_);
    empty_closed_bank();
  }
  closed_ = open_;
  closed_.end_ns = end_ns;
  std::swap(bank_, closed_bank_);
  closed_bank_full_.store(true);
  waiting_.store(true);
}

void Recorder::empty_closed_bank() {
  if (!closed_bank_full_.load()) return;
  Interval interval{closed_.stage, closed_.index, closed_.start_ns, closed_.end_ns, {}, {}, {}};
  std::vector<double>& out = interval.tallies;
  for (uint32_t series = 0; series < series_; series++) {
    Tally& tally = closed_bank_[series];
    const bool timed = tally.inverted_min_ns != 0;
    if (!timed && tally.posted == 0 && tally.completed == 0) continue;
    const uint64_t min_ns = timed ? ~tally.inverted_min_ns : 0;
    for (const uint64_t value :
         {uint64_t{series}, tally.posted, tally.completed, tally.sum_ns, min_ns, tally.max_ns, uint64_t{0}}) {
      out.push_back(static_cast<double>(value));
    }
    const size_t length_at = out.size() - 1;
    for (unsigned bucket = bucket_of(min_ns); bucket <= bucket_of(tally.max_ns); bucket++) {
      uint32_t count = std::exchange(tally.low_counts[bucket], 0);
      if (tally.uses_high_counts) count += uint32_t{std::exchange(tally.high_counts[bucket], 0)} << 16;
      if (count == 0) continue;
      interval.buckets.push_back(bucket);
      interval.counts.push_back(count);
      out[length_at]++;
    }
    tally.uses_high_counts = false;
    tally.posted = tally.completed = tally.sum_ns = tally.inverted_min_ns = tally.max_ns = 0;
  }
  finished_.push_back(std::move(interval));
  closed_bank_full_.store(false);
}

std::vector<Interval> Recorder::take_intervals() {
  const std::lock_guard lock(mutex_);
  waiting_.store(false);
  empty_closed_bank();
  return std::exchange(finished_, {});
}

}  // namespace verbslab

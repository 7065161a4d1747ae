// What every initiating loop shares: when posting starts and stops, and what the agent reads afterwards.
#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "engine/failure.h"
#include "engine/recorder.h"
#include "engine/ring.h"
#include "engine/saturation.h"
#include "engine/spec.h"

namespace verbslab {

// One batch of an incast. Both instants count from the pattern's first post.
struct BurstOrder {
  uint64_t due_ns;
  uint32_t cycle, qp_index;
};

struct BurstPart {
  uint64_t due_ns, took_ns;
  uint32_t cycle;
};

struct TracedOperation {
  uint64_t sequence, due_ns, before_post_ns, after_post_ns, completed_ns;
  uint32_t qp_index, kind;
};

// The series after those of the QPs and kinds. They are filled where operations have a due instant.
enum ExtraSeries : uint32_t { kPostToCompletion, kDueToPost, kExtraSeries };

// Numbered as WindowEnd in verbslab.proto.
enum class WindowEnd { kNotYet = 0, kTime = 1, kCount = 2, kStopped = 3 };

constexpr int kPollBatch = 128;

class Sender {
 public:
  Sender(const EngineSpec& spec, StopFlag& stop_flag);
  virtual ~Sender() = default;

  // For the polling thread.

  void begin(uint64_t start_ns);
  // Opens the window or ends the pattern once posting has stopped and drained. Says whether it did.
  bool steer() {
    return __builtin_expect(posting_.load(std::memory_order_acquire) != Posting::kOn, 0) &&
           steer_when_not_posting();
  }
  void notice_time(uint64_t now_ns) {
    polled_at_ns_ = now_ns;
    recorder.advance(now_ns);
  }
  void abandon();

  // For any thread.

  bool finished() const { return window_end_.load(std::memory_order_acquire) != WindowEnd::kNotYet; }
  bool posting_is_over() const { return posting_.load(std::memory_order_acquire) == Posting::kOver; }
  WindowEnd window_end() const { return window_end_.load(); }
  uint64_t outstanding() const {
    const uint64_t done = retired.get();
    return posted.get() - done;
  }

  Recorder recorder;
  // An operation is retired once nothing more is awaited for it, which may be later than it completes.
  alignas(64) Counter posted;
  Counter never_posted;
  alignas(64) Counter retired;
  Counter completed, validated;
  Saturation saturation;
  Ring<BurstOrder> burst_orders;
  Ring<BurstPart> burst_parts;
  // Added to each burst's instant, to follow the reference's clock.
  std::atomic<int64_t> clock_correction_ns{0};
  // Read these only once finished().
  std::vector<TracedOperation> trace;
  std::vector<uint64_t> last_samples_ns;

 protected:
  enum class Posting { kOn, kPausedForWindow, kOver };

  // For the posting thread: whether it may post at this instant. If so, `budget_` is above 0.
  bool may_post(uint64_t now_ns) {
    if (__builtin_expect(posting_.load(std::memory_order_acquire) != Posting::kOn, 0)) return false;
    if (__builtin_expect(now_ns < post_until_ns_ && budget_ != 0, 1)) return true;
    stop_posting();
    return false;
  }
  // Posting is about to begin, or to go on after the pause, with a new `budget_`.
  virtual void on_resume() {}
  // For a loop that ends its window by itself.
  void finish(WindowEnd end) { window_end_.store(end, std::memory_order_release); }
  // The posting thread's chance to count what it leaves undone.
  virtual void on_time_up() {}
  TracedOperation* trace_of(uint64_t sequence) {
    return sequence - spec_.trace_after < trace.size() ? &trace[sequence - spec_.trace_after] : nullptr;
  }
  [[gnu::cold]] void fail_post(const ibv_qp* qp, int error, int opcode);
  [[gnu::cold]] void fail_completion(const ibv_wc& completion, int opcode, uint64_t succeeded);

  const EngineSpec& spec_;
  StopFlag& stop_flag_;
  uint64_t polled_at_ns_ = 0;
  uint64_t last_completion_ns_ = 0;
  // The polling thread writes these only while the posting thread is not at work.
  alignas(64) uint64_t start_ns_ = 0;
  // When the current stretch of posting began: the start, or the window's after a pause.
  uint64_t resumed_at_ns_ = 0;
  uint64_t post_until_ns_ = 0;
  uint64_t budget_ = 0;

 private:
  void stop_posting();
  bool steer_when_not_posting();
  void post_through_window(uint64_t window_start_ns);

  bool pauses_for_window_ = false;
  std::atomic<Posting> posting_{Posting::kPausedForWindow};
  std::atomic<WindowEnd> window_end_{WindowEnd::kNotYet};
};

}  // namespace verbslab

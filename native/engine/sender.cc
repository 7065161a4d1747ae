#include "engine/sender.h"

#include <algorithm>

namespace verbslab {
namespace {

constexpr size_t kBurstBacklog = 1 << 17;

uint32_t series_of(const EngineSpec& spec) {
  const auto initiates = [](const QpSpec& qp) { return qp.initiates; };
  return std::count_if(spec.qps.begin(), spec.qps.end(), initiates) * spec.kinds.size() + kExtraSeries;
}

}  // namespace

Sender::Sender(const EngineSpec& spec, StopFlag& stop_flag)
    : recorder(series_of(spec), spec.window_ns, spec.numa_node),
      saturation(spec.max_outstanding),
      burst_orders(spec.pace == Pace::kBursts ? kBurstBacklog : 1),
      burst_parts(spec.pace == Pace::kBursts ? kBurstBacklog : 1),
      trace(spec.trace_count),
      spec_(spec),
      stop_flag_(stop_flag) {}

void Sender::begin(uint64_t start_ns) {
  // A count can end the window within microseconds, so such a window must open with the first post.
  const bool counted = spec_.pace == Pace::kClosed && (spec_.iterations != 0 || spec_.max_operations != 0);
  polled_at_ns_ = clock::now();
  start_ns_ = resumed_at_ns_ = counted ? polled_at_ns_ : start_ns;
  budget_ = spec_.max_operations != 0 ? spec_.max_operations : UINT64_MAX;
  // To measure exactly `iterations`, the warm-up's operations must all be done first.
  pauses_for_window_ = spec_.iterations != 0 && spec_.buffer_ns != 0;
  const uint64_t window_start_ns = start_ns_ + spec_.buffer_ns;
  recorder.begin(start_ns_, pauses_for_window_ ? clock::kNever : window_start_ns);
  if (pauses_for_window_) {
    post_until_ns_ = window_start_ns;
    on_resume();
    posting_.store(Posting::kOn, std::memory_order_release);
  } else {
    post_through_window(window_start_ns);
  }
}

void Sender::post_through_window(uint64_t window_start_ns) {
  pauses_for_window_ = false;
  post_until_ns_ = window_start_ns + spec_.window_ns + spec_.buffer_ns;
  if (spec_.iterations != 0) budget_ = std::min(budget_, spec_.iterations);
  on_resume();
  posting_.store(Posting::kOn, std::memory_order_release);
}

void Sender::stop_posting() {
  if (budget_ != 0) on_time_up();
  const bool pause = pauses_for_window_ && budget_ != 0;
  posting_.store(pause ? Posting::kPausedForWindow : Posting::kOver, std::memory_order_release);
}

bool Sender::steer_when_not_posting() {
  if (outstanding() != 0 || finished()) return false;
  if (!posting_is_over()) {
    recorder.open_window(polled_at_ns_);
    resumed_at_ns_ = polled_at_ns_ = clock::now();
    post_through_window(resumed_at_ns_);
  } else if (recorder.stage() == Stage::kCoolDown) {
    recorder.end(polled_at_ns_);
    window_end_.store(WindowEnd::kTime, std::memory_order_release);
  } else if (budget_ == 0) {
    recorder.end(last_completion_ns_);
    window_end_.store(WindowEnd::kCount, std::memory_order_release);
  } else {
    return false;
  }
  return true;
}

void Sender::abandon() {
  if (finished()) return;
  const bool began = recorder.boundary_ns() != clock::kNever;
  if (began) notice_time(clock::now());
  const bool window_is_whole = recorder.stage() == Stage::kCoolDown;
  if (began) recorder.end(polled_at_ns_);
  window_end_.store(window_is_whole ? WindowEnd::kTime : WindowEnd::kStopped, std::memory_order_release);
}

void Sender::fail_post(const ibv_qp* qp, int error, int opcode) {
  stop_flag_.fail({Failure::Cause::kPost, qp->qp_num, error, 0, opcode});
}

void Sender::fail_completion(const ibv_wc& completion, int opcode, uint64_t succeeded) {
  stop_flag_.fail({Failure::Cause::kCompletion, completion.qp_num, completion.status, completion.vendor_err,
                   opcode, succeeded});
}

}  // namespace verbslab

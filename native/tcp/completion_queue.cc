#include "tcp/completion_queue.h"

namespace verbslab::tcp {

bool CompletionQueue::push(Completion completion, bool solicited) {
  const std::lock_guard lock(mutex_);
  if (overrun_) return true;
  overrun_ = completions_.size() == static_cast<uint32_t>(cqe);
  if (overrun_) return false;
  const bool urgent = solicited || completion.wc.status != IBV_WC_SUCCESS;
  completions_.push(std::move(completion));
  worth_polling_.store(true, std::memory_order_release);
  if (armed_ == Armed::kForAny || (armed_ == Armed::kForSolicited && urgent)) {
    armed_ = Armed::kNo;
    if (channel) static_cast<Channel*>(channel)->events.push(this);
  }
  return true;
}

int CompletionQueue::take(int capacity, ibv_wc* out) {
  const std::lock_guard lock(mutex_);
  if (overrun_ && completions_.empty()) return -EOVERFLOW;
  int count = 0;
  while (count < capacity && !completions_.empty()) {
    const Completion completion = completions_.pop();
    completion.slots->fetch_sub(completion.freed_slots, std::memory_order_relaxed);
    out[count++] = completion.wc;
  }
  worth_polling_.store(overrun_ || !completions_.empty(), std::memory_order_release);
  return count;
}

void CompletionQueue::arm(bool solicited_only) {
  const std::lock_guard lock(mutex_);
  if (armed_ != Armed::kForAny) armed_ = solicited_only ? Armed::kForSolicited : Armed::kForAny;
}

}  // namespace verbslab::tcp

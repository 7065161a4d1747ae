// A completion queue. The adapter fills it, and any thread polls it without the adapter's lock.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>

#include "tcp/event_queue.h"
#include "tcp/ring.h"
#include "verbs/table.h"

namespace verbslab::tcp {

// How many slots of a work queue are taken. Completions share it, since they may outlive the queue pair.
using SlotCount = std::shared_ptr<std::atomic<uint32_t>>;

struct Completion {
  ibv_wc wc;
  // Polling it frees `freed_slots` of `slots`.
  SlotCount slots;
  uint32_t freed_slots;
};

struct Channel : ibv_comp_channel {
  EventQueue<ibv_cq*> events;
};

class CompletionQueue : public ibv_cq {
 public:
  CompletionQueue() : ibv_cq{} {}

  // False for the completion that overruns the queue. It and all later ones are lost.
  bool push(Completion completion, bool solicited);
  // An overrun queue gives what it holds, and then fails.
  int poll(int capacity, ibv_wc* out) {
    return worth_polling_.load(std::memory_order_acquire) ? take(capacity, out) : 0;
  }
  void arm(bool solicited_only);

  std::atomic<int> unacknowledged_events{0};
  // Under the adapter's lock.
  Wakeup* wakeup = nullptr;
  bool wake_due = false;
  uint32_t users = 0;

 private:
  enum class Armed { kNo, kForSolicited, kForAny };

  int take(int capacity, ibv_wc* out);

  std::atomic<bool> worth_polling_{false};
  std::mutex mutex_;
  Ring<Completion> completions_;
  Armed armed_ = Armed::kNo;
  bool overrun_ = false;
};

}  // namespace verbslab::tcp

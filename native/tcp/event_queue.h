// Events behind a descriptor that is readable while any wait.
#pragma once

#include <sys/eventfd.h>

#include <mutex>
#include <optional>

#include "tcp/descriptor.h"
#include "tcp/ring.h"

namespace verbslab::tcp {

template <typename Event>
class EventQueue {
 public:
  int fd() const { return signal_.fd(); }

  void push(const Event& event) {
    const std::lock_guard lock(mutex_);
    events_.push(event);
    if (events_.size() == 1) eventfd_write(fd(), 1);
  }

  // `on_taken` runs under the lock, so that whoever calls discard() next sees what it did.
  template <typename Action>
  std::optional<Event> pop(Action on_taken) {
    const std::lock_guard lock(mutex_);
    if (events_.empty()) return std::nullopt;
    const Event event = events_.pop();
    on_taken(event);
    if (events_.empty()) lower_signal();
    return event;
  }

  template <typename Predicate>
  void discard(Predicate unwanted) {
    const std::lock_guard lock(mutex_);
    if (events_.empty()) return;
    for (uint32_t left = events_.size(); left > 0; left--) {
      const Event event = events_.pop();
      if (!unwanted(event)) events_.push(event);
    }
    if (events_.empty()) lower_signal();
  }

 private:
  void lower_signal() {
    eventfd_t count;
    eventfd_read(fd(), &count);
  }

  Descriptor signal_{checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")};
  std::mutex mutex_;
  Ring<Event> events_;
};

}  // namespace verbslab::tcp

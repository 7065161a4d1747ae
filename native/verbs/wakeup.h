// Lets an engine thread sleep until a software device has something for it.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

namespace verbslab {

class Wakeup {
 public:
  // Read this before looking for work and pass it to wait(), so that no wake() is missed in between.
  uint32_t count() const { return count_.load(); }

  void wake() {
    count_.fetch_add(1);
    if (sleepers_.load() != 0) syscall(SYS_futex, &count_, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
  }

  void wait(uint32_t seen, uint64_t timeout_ns) {
    const timespec timeout{static_cast<time_t>(timeout_ns / 1'000'000'000),
                           static_cast<long>(timeout_ns % 1'000'000'000)};
    sleepers_.fetch_add(1);
    syscall(SYS_futex, &count_, FUTEX_WAIT_PRIVATE, seen, &timeout, nullptr, 0);
    sleepers_.fetch_sub(1);
  }

 private:
  std::atomic<uint32_t> count_{0};
  std::atomic<uint32_t> sleepers_{0};
};

}  // namespace verbslab

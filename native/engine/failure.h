// Why an engine stopped. The agent puts it into words.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <cstdint>
#include <mutex>
#include <optional>

#include "engine/payload.h"

namespace verbslab {

struct Failure {
  enum class Cause {
    kPost,
    kPostReceive,
    kPoll,
    kCompletion,
    kReceiveCompletion,
    kMismatch,
    kImmediate,
    kBacklog,
    kGpuCopy
  };

  Cause cause;
  uint32_t qp_number = 0;
  // An errno, an ibv_wc_status, a GPU library's code, or the immediate data that was found.
  int64_t code = 0;
  uint32_t vendor_code = 0;
  // An ibv_wr_opcode, or -1 where it is not known.
  int opcode = -1;
  // Operations that had succeeded on this queue pair, or the number of the one that differed.
  uint64_t sequence = 0;
  uint32_t size_bytes = 0;
  payload::Mismatch mismatch{};

  static Failure of_mismatch(uint32_t qp_number, int opcode, uint64_t sequence, uint32_t size_bytes,
                             payload::Mismatch mismatch) {
    return {Cause::kMismatch, qp_number, 0, 0, opcode, sequence, size_bytes, mismatch};
  }

  bool is_flush() const {
    return (cause == Cause::kCompletion || cause == Cause::kReceiveCompletion) && code == IBV_WC_WR_FLUSH_ERR;
  }
};

// The one way in which an engine's threads end early. Only the flag is touched while all is well.
class StopFlag {
 public:
  bool is_set() const { return is_set_.load(std::memory_order_relaxed); }
  void set() { is_set_.store(true); }

  [[gnu::cold]] void fail(const Failure& failure) {
    const std::lock_guard lock(mutex_);
    // A flush only follows from another error, which may turn up later.
    if (!failure_ || (failure_->is_flush() && !failure.is_flush())) failure_ = failure;
    const bool posting =
        failure.cause == Failure::Cause::kPost || failure.cause == Failure::Cause::kPostReceive;
    const bool polling = failure.cause <= Failure::Cause::kReceiveCompletion && !posting;
    failed_posts_ += posting;
    failed_polls_ += polling;
    set();
  }

  struct Report {
    std::optional<Failure> failure;
    uint64_t failed_posts, failed_polls;
  };

  Report report() const {
    const std::lock_guard lock(mutex_);
    return {failure_, failed_posts_, failed_polls_};
  }

 private:
  std::atomic<bool> is_set_{false};
  mutable std::mutex mutex_;
  std::optional<Failure> failure_;
  uint64_t failed_posts_ = 0, failed_polls_ = 0;
};

}  // namespace verbslab

// A bounded queue from one thread to one other, with no lock.
#pragma once

#include <atomic>
#include <cstddef>
#include <vector>

namespace verbslab {

template <typename Item>
class Ring {
 public:
  explicit Ring(size_t least_capacity) {
    size_t capacity = 1;
    while (capacity < least_capacity) capacity *= 2;
    items_.resize(capacity);
    mask_ = capacity - 1;
  }

  bool push(const Item& item) {
    const size_t tail = tail_.load(std::memory_order_relaxed);
    if (tail - head_.load(std::memory_order_acquire) > mask_) return false;
    items_[tail & mask_] = item;
    tail_.store(tail + 1, std::memory_order_release);
    return true;
  }

  // Null when empty.
  const Item* front() const {
    const size_t head = head_.load(std::memory_order_relaxed);
    return head == tail_.load(std::memory_order_acquire) ? nullptr : &items_[head & mask_];
  }

  void pop() { head_.store(head_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

 private:
  std::vector<Item> items_;
  size_t mask_;
  alignas(64) std::atomic<size_t> head_{0};
  alignas(64) std::atomic<size_t> tail_{0};
};

// A count that one thread adds to and any thread reads, at the price of a plain variable.
class Counter {
 public:
  Counter() = default;
  Counter(const Counter& other) : value_(other.get()) {}

  uint64_t get() const { return value_.load(std::memory_order_acquire); }
  void add(uint64_t amount) {
    value_.store(value_.load(std::memory_order_relaxed) + amount, std::memory_order_release);
  }

 private:
  std::atomic<uint64_t> value_{0};
};

}  // namespace verbslab

// A queue that takes memory only as it fills, so that deep but idle queue pairs cost next to nothing.
#pragma once

#include <cstdint>
#include <memory>
#include <utility>

namespace verbslab::tcp {

template <typename Item>
class Ring {
 public:
  bool empty() const { return size_ == 0; }
  uint32_t size() const { return size_; }
  Item& operator[](uint32_t index) { return items_[(head_ + index) & (capacity_ - 1)]; }
  Item& front() { return items_[head_]; }

  void push(Item item) {
    if (size_ == capacity_) grow();
    (*this)[size_++] = std::move(item);
  }

  Item pop() {
    Item item = std::move(front());
    head_ = (head_ + 1) & (capacity_ - 1);
    size_--;
    return item;
  }

  void clear() { *this = Ring(); }

 private:
  void grow() {
    const uint32_t capacity = capacity_ ? 2 * capacity_ : 2;
    auto items = std::make_unique<Item[]>(capacity);
    for (uint32_t i = 0; i < size_; i++) items[i] = std::move((*this)[i]);
    items_ = std::move(items);
    capacity_ = capacity;
    head_ = 0;
  }

  std::unique_ptr<Item[]> items_;
  uint32_t capacity_ = 0, head_ = 0, size_ = 0;
};

}  // namespace verbslab::tcp

#pragma once

#include <cstring>

#include "memory/memory.h"
#include "memory/pages.h"

namespace verbslab {

class HostMemory : public Memory {
 public:
  HostMemory(size_t bytes, int numa_node) : pages_(bytes, numa_node) {
    address_ = reinterpret_cast<uintptr_t>(pages_.data());
    bytes_ = bytes;
  }

  bool cpu_may_touch() const override { return true; }
  void copy_in(uint64_t to, const void* from, size_t bytes) const override {
    std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  }
  void copy_out(void* to, uint64_t from, size_t bytes) const override {
    std::memcpy(to, reinterpret_cast<const void*>(from), bytes);
  }
  DmaBuf dma_buf() override { throw std::runtime_error("host memory is registered by its address"); }

 private:
  Pages pages_;
};

}  // namespace verbslab

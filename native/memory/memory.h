// One allocation, of any kind of memory. It is zeroed when it is made, and freed when it is destroyed.
#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>

namespace verbslab {

// A failed call into a GPU's library, with the library's own code.
struct GpuError : std::runtime_error {
  GpuError(const std::string& what, int error) : std::runtime_error(what), code(error) {}
  int code;
};

// The allocation's first byte is at `offset` in the dma-buf. The allocation owns the descriptor.
struct DmaBuf {
  int fd = -1;
  uint64_t offset = 0;
};

class Memory {
 public:
  Memory() = default;
  virtual ~Memory() = default;
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  virtual bool cpu_may_touch() const = 0;
  // Any thread may call these. The bytes have arrived when they return, so an adapter may then read them.
  virtual void copy_in(uint64_t to, const void* from, size_t bytes) const = 0;
  virtual void copy_out(void* to, uint64_t from, size_t bytes) const = 0;
  // Throws std::runtime_error where it cannot be had.
  virtual DmaBuf dma_buf() = 0;

  uint64_t address() const { return address_; }
  bool holds(uint64_t address) const { return address - address_ < bytes_; }

 protected:
  uint64_t address_ = 0;
  size_t bytes_ = 0;
};

}  // namespace verbslab

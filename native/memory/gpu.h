// The kinds of GPU memory. Each loads its vendor's library on first use, so building needs no toolkit.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "memory/memory.h"

namespace verbslab {

struct ListedGpu {
  std::string pci_address, name;
};

// Both throw std::runtime_error if the library cannot be loaded, and GpuError if a call into it fails.
struct GpuKind {
  // Those that this process may use, by their ordinals.
  std::vector<ListedGpu> (*list)();
  std::unique_ptr<Memory> (*allocate)(int ordinal, size_t bytes);
};

extern const GpuKind kCuda, kRocm;

inline const GpuKind& gpu_kind(const std::string& name) {
  if (name != "cuda" && name != "rocm") throw std::invalid_argument("no such kind of memory: " + name);
  return name == "cuda" ? kCuda : kRocm;
}

// A GPU's memory is pinned and exported in whole pages of this size, which no host's page exceeds.
constexpr size_t kGpuPageBytes = 64 << 10;

inline uint64_t whole_gpu_pages(uint64_t bytes) { return (bytes + kGpuPageBytes - 1) & ~(kGpuPageBytes - 1); }

}  // namespace verbslab

#include "memory/pages.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace verbslab {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kHugePage = 2 << 20;
constexpr int kHugeTlb2MiB = MAP_HUGETLB | 21 << 26;
constexpr int kPreferredNodePolicy = 1;

size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

void* map(size_t bytes, int flags) {
  return mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

void prefer_node(void* start, size_t bytes, int numa_node) {
  if (numa_node < 0 || numa_node >= 64) return;
  const unsigned long nodes = 1ul << numa_node;
  syscall(SYS_mbind, start, bytes, kPreferredNodePolicy, &nodes, 65, 0);
}

// A cgroup or cpuset can deny pages from the host's pool after mmap has promised them. A store then ends
// in SIGBUS, where a system call that writes there only fails.
void* map_from_pool(size_t bytes, int numa_node) {
  void* const mapping = map(bytes, kHugeTlb2MiB);
  if (mapping == MAP_FAILED) return MAP_FAILED;
  prefer_node(mapping, bytes, numa_node);
  for (size_t offset = 0; offset < bytes; offset += kHugePage) {
    auto* const word = static_cast<unsigned*>(mapping) + offset / sizeof(unsigned);
    if (syscall(SYS_getcpu, word, nullptr, nullptr) != 0) {
      munmap(mapping, bytes);
      return MAP_FAILED;
    }
    *word = 0;
  }
  return mapping;
}

}  // namespace

Pages::Pages(size_t bytes, int numa_node, bool map_in) {
  const bool huge = map_in && bytes >= kHugePage;
  const size_t used = round_up(bytes ? bytes : 1, huge ? kHugePage : kPage);
  mapped_bytes_ = used;
  mapping_ = huge ? map_from_pool(used, numa_node) : MAP_FAILED;
  if (mapping_ == MAP_FAILED) {
    // Transparent huge pages need an aligned start.
    mapped_bytes_ = used + (huge ? kHugePage : 0);
    mapping_ = map(mapped_bytes_, 0);
  }
  if (mapping_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  data_ = reinterpret_cast<uint8_t*>(round_up(reinterpret_cast<size_t>(mapping_), huge ? kHugePage : kPage));

  // These are wishes: the memory works without them.
  madvise(data_, used, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
  // On older kernels a child process would take registered pages away from the adapter.
  madvise(mapping_, mapped_bytes_, MADV_DONTFORK);
  prefer_node(data_, used, numa_node);
  for (size_t offset = 0; map_in && offset < used; offset += kPage)
    static_cast<volatile uint8_t*>(data_)[offset] = 0;
}

Pages::~Pages() { munmap(mapping_, mapped_bytes_); }

}  // namespace verbslab

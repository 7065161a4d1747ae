// Zeroed memory that is already mapped in, so that the first touch during a run costs no fault.
#pragma once

#include <cstddef>
#include <cstdint>

namespace verbslab {

class Pages {
 public:
  // Prefers huge pages, and the given NUMA node unless that is negative. Throws std::system_error.
  // Without `map_in`, a small page is mapped in only when it is first touched.
  explicit Pages(size_t bytes, int numa_node = -1, bool map_in = true);
  ~Pages();
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;

  uint8_t* data() const { return data_; }

 private:
  void* mapping_;
  size_t mapped_bytes_;
  uint8_t* data_;
};

}  // namespace verbslab

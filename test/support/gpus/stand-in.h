// What the stand-in GPUs and the stand-in adapter share.
#pragma once

#include <cstdint>
#include <cstdlib>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace stand_in {

// Device addresses begin here in every process. Their pages allow no access, so a CPU that touches one
// faults.
constexpr uint64_t kDeviceStart = uint64_t{0x2000} << 32;
// A registration maps the same bytes this much higher, where the adapter can reach them.
constexpr uint64_t kBusDistance = uint64_t{0x0100} << 32;

inline bool is_on_device(uint64_t address) { return address - kDeviceStart < kBusDistance; }

inline long setting(const char* variable) {
  const char* const text = std::getenv(variable);
  return text ? std::atol(text) : 0;
}

// What a peer-memory module finds out: the file behind a device address, and the place in it. -1 if there is
// none.
int file_at(uint64_t address, uint64_t& offset);

}  // namespace stand_in

// The one way in which an engine reads or writes a buffer's bytes. `gpu` is null for host memory, which is
// worked on in place. A GPU's is worked on in a copy, and a copy that fails throws GpuError, which ends the
// engine.
#pragma once

#include <vector>

#include "engine/payload.h"
#include "memory/memory.h"

namespace verbslab::buffers {

inline uint8_t* staging(size_t bytes) {
  thread_local std::vector<uint8_t> room;
  if (room.size() < bytes) room.resize(bytes);
  return room.data();
}

// `write` gets a pointer, and must set all the bytes.
template <typename Write>
void store(const Memory* gpu, uint64_t address, size_t bytes, Write write) {
  uint8_t* const data = gpu ? staging(bytes) : payload::at(address);
  write(data);
  if (gpu && bytes != 0) gpu->copy_in(address, data, bytes);
}

// The result is good until this thread's next load or store.
inline const uint8_t* load(const Memory* gpu, uint64_t address, size_t bytes) {
  if (!gpu) return payload::at(address);
  uint8_t* const data = staging(bytes);
  if (bytes != 0) gpu->copy_out(data, address, bytes);
  return data;
}

// `change` gets a pointer to the bytes as they are.
template <typename Change>
void update(const Memory* gpu, uint64_t address, size_t bytes, Change change) {
  load(gpu, address, bytes);
  store(gpu, address, bytes, change);
}

inline void fill(const Memory* gpu, uint64_t address, uint32_t bytes, uint64_t seed, bool invert = false) {
  store(gpu, address, bytes, [&](uint8_t* data) { payload::fill(data, bytes, seed, invert); });
}

inline std::optional<payload::Mismatch> compare(const Memory* gpu, uint64_t address, uint32_t bytes,
                                                uint64_t seed) {
  return payload::compare(load(gpu, address, bytes), bytes, seed);
}

}  // namespace verbslab::buffers

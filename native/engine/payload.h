// The bytes that validated and populated operations carry. They follow from the connection's key, the
// operation's sequence number and its size, so stale, misplaced and truncated data all differ.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

#include "engine/random.h"

namespace verbslab::payload {

struct Mismatch {
  uint32_t offset;
  uint8_t expected, found;
};

inline uint8_t* at(uint64_t address) { return reinterpret_cast<uint8_t*>(address); }

inline uint64_t seed_of(uint64_t key, uint64_t sequence, uint32_t size) {
  return scramble(scramble(scramble(key + kGoldenGamma) + sequence) + size);
}

// What a READ finds in a slot does not depend on its size.
inline uint64_t seed_of_readable(uint64_t key, uint32_t slot) { return seed_of(key, slot, 0); }

inline uint64_t word_at(uint64_t seed, uint32_t offset) { return scramble(seed + offset * kGoldenGamma); }

// With `invert`, every byte is wrong, as a buffer must be before data lands in it.
inline void fill(uint8_t* data, uint32_t size, uint64_t seed, bool invert = false) {
  const uint64_t mask = invert ? ~uint64_t{0} : 0;
  uint32_t offset = 0;
  for (; offset + 8 <= size; offset += 8) {
    const uint64_t word = word_at(seed, offset) ^ mask;
    std::memcpy(data + offset, &word, 8);
  }
  const uint64_t word = word_at(seed, offset) ^ mask;
  std::memcpy(data + offset, &word, size - offset);
}

inline std::optional<Mismatch> compare(const uint8_t* data, uint32_t size, uint64_t seed) {
  for (uint32_t offset = 0; offset < size; offset += 8) {
    const uint64_t word = word_at(seed, offset);
    if (offset + 8 <= size && std::memcmp(data + offset, &word, 8) == 0) continue;
    const auto* expected = reinterpret_cast<const uint8_t*>(&word);
    for (uint32_t i = 0; i < std::min(8u, size - offset); i++) {
      if (data[offset + i] != expected[i]) return Mismatch{offset + i, expected[i], data[offset + i]};
    }
  }
  return std::nullopt;
}

// On UC and UD, SENDs get lost, so each begins with as much of its sequence number as it has room for.
inline uint32_t tag_bytes(uint32_t size) { return std::min(4u, size / 2); }

inline uint32_t tag_of(const uint8_t* data, uint32_t size) {
  uint32_t tag = 0;
  for (uint32_t i = 0; i < tag_bytes(size); i++) tag |= uint32_t{data[i]} << 8 * i;
  return tag;
}

inline void fill_tagged(uint8_t* data, uint32_t size, uint64_t key, uint64_t sequence) {
  const uint32_t skip = tag_bytes(size);
  for (uint32_t i = 0; i < skip; i++) data[i] = sequence >> 8 * i;
  fill(data + skip, size - skip, seed_of(key, tag_of(data, size), size));
}

// Spoils a good message afterwards, so that it cannot pass a second time.
inline std::optional<Mismatch> consume_tagged(uint8_t* data, uint32_t size, uint64_t key) {
  const uint32_t skip = tag_bytes(size);
  auto mismatch = compare(data + skip, size - skip, seed_of(key, tag_of(data, size), size));
  if (mismatch) {
    mismatch->offset += skip;
  } else {
    for (uint32_t i = skip; i < size; i++) data[i] = ~data[i];
  }
  return mismatch;
}

}  // namespace verbslab::payload

// A QP's atomics take turns on a few words of its target, which begin at 0. Each moves its word on by one
// step, so the initiator knows what each must fetch, and the target can tell from the final values how many
// it had.
#pragma once

#include "engine/buffers.h"
#include "engine/spec.h"

namespace verbslab::atomics {

// Odd, so that no value comes twice, and wide, so that each step changes every byte.
constexpr uint64_t kStep = kGoldenGamma;
constexpr uint64_t kInverseOfStep = 0xf1de83e19937733d;
static_assert(kStep * kInverseOfStep == 1);

// Each word has a cache line, and the last is just before the advertised address.
constexpr uint32_t kWordStrideBytes = 64;

inline uint32_t area_bytes(const QpSpec& qp) { return qp.atomic_words * kWordStrideBytes; }

inline uint64_t value_before(const QpSpec& qp, uint64_t number) { return number / qp.atomic_words * kStep; }

inline void aim(const QpSpec& qp, uint64_t number, uint32_t rkey, ibv_send_wr& request) {
  const uint64_t word = qp.remote_exposed - area_bytes(qp) + number % qp.atomic_words * kWordStrideBytes;
  const uint64_t before = value_before(qp, number);
  const bool adds = request.opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;
  request.wr.atomic = {word, adds ? kStep : before, adds ? 0 : before + kStep, rkey};
}

inline void clear_words(const QpSpec& qp) {
  const uint32_t bytes = area_bytes(qp);
  buffers::store(qp.gpu, qp.exposed - bytes, bytes, [&](uint8_t* data) { std::memset(data, 0, bytes); });
}

// How many steps the target's words have taken. A damaged word makes that a huge number.
inline uint64_t steps_taken(const QpSpec& qp) {
  const uint8_t* const data = buffers::load(qp.gpu, qp.exposed - area_bytes(qp), area_bytes(qp));
  uint64_t sum = 0;
  for (uint32_t offset = 0; offset < area_bytes(qp); offset += kWordStrideBytes) {
    uint64_t word;
    std::memcpy(&word, data + offset, sizeof word);
    sum += word;
  }
  return sum * kInverseOfStep;
}

}  // namespace verbslab::atomics

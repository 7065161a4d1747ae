// The initiator's side of populate_op_buffers and validate_op_buffers.
#pragma once

#include "engine/buffers.h"
#include "engine/failure.h"
#include "engine/send_queue.h"

namespace verbslab::validation {

inline uint32_t readable_slot(const QpSpec& qp, uint64_t sequence) { return sequence % (qp.slots + 1); }

inline uint64_t expected_seed(const QpSpec& qp, const KindSpec& kind, uint64_t sequence) {
  return is_read(kind.opcode) ? payload::seed_of_readable(qp.peer_key, readable_slot(qp, sequence))
                              : payload::seed_of(qp.own_key, sequence, kind.size_bytes);
}

inline uint64_t landing_of(const QpSpec& qp, uint64_t sequence) {
  return qp.landing + sequence % qp.slots * qp.stride_bytes;
}

// Writes a fresh payload for a SEND or WRITE. `sequence` is what its checker will count.
inline void populate(const QpSpec& qp, const ibv_send_wr& request, uint64_t sequence) {
  const uint64_t address = request.sg_list->addr;
  const uint32_t size = request.sg_list->length;
  if (is_send(request.opcode) && !traits_of(qp.ibv->qp_type).is_reliable) {
    buffers::store(qp.gpu, address, size,
                   [&](uint8_t* data) { payload::fill_tagged(data, size, qp.own_key, sequence); });
  } else {
    buffers::fill(qp.gpu, address, size, payload::seed_of(qp.own_key, sequence, size));
  }
}

// Readies the READ that brings back what must be checked: the operation itself, or the one after a WRITE.
inline void prepare_read(const QpSpec& qp, const KindSpec& kind, uint64_t sequence,
                         const ibv_send_wr& operation, ibv_send_wr& read) {
  read.wr.rdma = operation.wr.rdma;
  if (is_read(kind.opcode)) {
    read.wr.rdma.remote_addr = qp.remote_readable + uint64_t{readable_slot(qp, sequence)} * qp.stride_bytes;
  }
  read.sg_list->lkey = operation.sg_list->lkey;
  read.sg_list->addr = landing_of(qp, sequence);
  buffers::fill(qp.gpu, read.sg_list->addr, kind.size_bytes, expected_seed(qp, kind, sequence), true);
}

inline bool check_landing(const QpSpec& qp, const KindSpec& kind, uint64_t sequence, StopFlag& stop_flag) {
  const auto mismatch =
      buffers::compare(qp.gpu, landing_of(qp, sequence), kind.size_bytes, expected_seed(qp, kind, sequence));
  if (mismatch)
    stop_flag.fail(Failure::of_mismatch(qp.ibv->qp_num, kind.opcode, sequence, kind.size_bytes, *mismatch));
  return !mismatch;
}

// `number` counts only the QP's atomics.
inline void prepare_fetch(const QpSpec& qp, uint64_t sequence, uint64_t number, ibv_send_wr& atomic) {
  const uint64_t wrong = ~atomics::value_before(qp, number);
  atomic.sg_list->addr = landing_of(qp, sequence);
  buffers::store(qp.gpu, atomic.sg_list->addr, sizeof wrong,
                 [&](uint8_t* data) { std::memcpy(data, &wrong, sizeof wrong); });
}

inline bool check_fetched(const QpSpec& qp, const KindSpec& kind, uint64_t sequence, uint64_t number,
                          StopFlag& stop_flag) {
  const uint64_t value = atomics::value_before(qp, number);
  const auto* const expected = reinterpret_cast<const uint8_t*>(&value);
  const uint8_t* const found = buffers::load(qp.gpu, landing_of(qp, sequence), sizeof value);
  const uint32_t offset = std::mismatch(expected, expected + sizeof value, found).first - expected;
  if (offset == sizeof value) return true;
  stop_flag.fail(Failure::of_mismatch(qp.ibv->qp_num, kind.opcode, sequence, sizeof value,
                                      {offset, expected[offset], found[offset]}));
  return false;
}

// Gives a QP's buffers their contents, once, before any peer may touch them.
inline void fill_buffers(const QpSpec& qp) {
  if (qp.serves_atomics) atomics::clear_words(qp);
  for (uint32_t slot = 0; qp.readable && slot <= qp.slots; slot++) {
    buffers::fill(qp.gpu, qp.readable + uint64_t{slot} * qp.stride_bytes, qp.stride_bytes,
                  payload::seed_of_readable(qp.own_key, slot));
  }
  for (uint32_t slot = 0; qp.initiates && slot < qp.slots; slot++) {
    buffers::fill(qp.gpu, qp.source + uint64_t{slot} * qp.stride_bytes, qp.stride_bytes, ~qp.own_key);
  }
}

}  // namespace verbslab::validation

// The initiator's side of populate_op_buffers and validate_op_buffers.
#pragma once

#include "engine/buffers.h"
#include "engine/failure.h"
#include "engine/send_queue.h"

namespace verbslab::validation {

inline uint32_t readable_slot(const QpSpec& qp, uint64_t sequence) { return sequence % (qp.slots + 1); }

inline uint64_t expected_seed(const QpSpec& qp, const KindSpec& kind, uint64_t sequence) {
  return kind.opcode == IBV_WR_RDMA_READ ? payload::seed_of_readable(qp.peer_key, readable_slot(qp, sequence))
                                         : payload::seed_of(qp.own_key, sequence, kind.size_bytes);
}

inline uint64_t landing_of(const QpSpec& qp, uint64_t sequence) {
  return qp.landing + sequence % qp.slots * qp.stride_bytes;
}

// Writes a fresh payload for a SEND or WRITE. `sequence` is what its checker will count.
inline void populate(const QpSpec& qp, const ibv_send_wr& request, uint64_t sequence) {
  const uint64_t address = request.sg_list->addr;
  const uint32_t size = request.sg_list->length;
  if (qp.address_handle) {
    buffers::store(qp.gpu, address, size,
                   [&](uint8_t* data) { payload::fill_datagram(data, size, qp.own_key, sequence); });
  } else {
    buffers::fill(qp.gpu, address, size, payload::seed_of(qp.own_key, sequence, size));
  }
}

// Readies the READ that brings back what must be checked: the operation itself, or the one after a WRITE.
inline void prepare_read(const QpSpec& qp, const KindSpec& kind, uint64_t sequence,
                         const ibv_send_wr& operation, ibv_send_wr& read) {
  read.wr.rdma = operation.wr.rdma;
  if (kind.opcode == IBV_WR_RDMA_READ) {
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

// Gives a QP's buffers their contents, once, before any peer may touch them.
inline void fill_buffers(const QpSpec& qp) {
  for (uint32_t slot = 0; qp.readable && slot <= qp.slots; slot++) {
    buffers::fill(qp.gpu, qp.readable + uint64_t{slot} * qp.stride_bytes, qp.stride_bytes,
                  payload::seed_of_readable(qp.own_key, slot));
  }
  for (uint32_t slot = 0; qp.initiates && slot < qp.slots; slot++) {
    buffers::fill(qp.gpu, qp.source + uint64_t{slot} * qp.stride_bytes, qp.stride_bytes, ~qp.own_key);
  }
}

}  // namespace verbslab::validation

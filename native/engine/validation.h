// The initiator's side of populate_op_buffers and validate_op_buffers.
#pragma once

#include "engine/failure.h"
#include "engine/flights.h"

namespace verbslab::validation {

inline uint32_t readable_slot(const LaneSpec& lane, uint64_t sequence) { return sequence % (lane.slots + 1); }

inline uint64_t expected_seed(const LaneSpec& lane, const KindSpec& kind, uint64_t sequence) {
  return kind.opcode == IBV_WR_RDMA_READ
             ? payload::seed_of_readable(lane.peer_key, readable_slot(lane, sequence))
             : payload::seed_of(lane.own_key, sequence, kind.size_bytes);
}

inline uint64_t landing_of(const LaneSpec& lane, uint64_t sequence) {
  return lane.landing + sequence % lane.slots * lane.stride_bytes;
}

// Writes a fresh payload for a SEND or WRITE. `sequence` is what its checker will count.
inline void populate(const LaneSpec& lane, const ibv_send_wr& request, uint64_t sequence) {
  uint8_t* const data = payload::at(request.sg_list->addr);
  const uint32_t size = request.sg_list->length;
  if (lane.address_handle) {
    payload::fill_datagram(data, size, lane.own_key, sequence);
  } else {
    payload::fill(data, size, payload::seed_of(lane.own_key, sequence, size));
  }
}

// Readies the READ that brings back what must be checked: the operation itself, or the one after a WRITE.
inline void prepare_read(const LaneSpec& lane, const KindSpec& kind, uint64_t sequence,
                         const ibv_send_wr& operation, ibv_send_wr& read) {
  read.wr.rdma = operation.wr.rdma;
  if (kind.opcode == IBV_WR_RDMA_READ) {
    read.wr.rdma.remote_addr =
        lane.remote_readable + uint64_t{readable_slot(lane, sequence)} * lane.stride_bytes;
  }
  read.sg_list->lkey = operation.sg_list->lkey;
  read.sg_list->addr = landing_of(lane, sequence);
  payload::fill(payload::at(read.sg_list->addr), kind.size_bytes, expected_seed(lane, kind, sequence), true);
}

inline bool check_landing(const LaneSpec& lane, const KindSpec& kind, uint64_t sequence, Brake& brake) {
  const auto mismatch = payload::compare(payload::at(landing_of(lane, sequence)), kind.size_bytes,
                                         expected_seed(lane, kind, sequence));
  if (mismatch)
    brake.fail(Failure::of_mismatch(lane.qp->qp_num, kind.opcode, sequence, kind.size_bytes, *mismatch));
  return !mismatch;
}

// Gives a lane's buffers their contents, once, before any peer may touch them.
inline void fill_buffers(const LaneSpec& lane) {
  for (uint32_t slot = 0; lane.readable && slot <= lane.slots; slot++) {
    payload::fill(payload::at(lane.readable + uint64_t{slot} * lane.stride_bytes), lane.stride_bytes,
                  payload::seed_of_readable(lane.own_key, slot));
  }
  for (uint32_t slot = 0; lane.initiates && slot < lane.slots; slot++) {
    payload::fill(payload::at(lane.source + uint64_t{slot} * lane.stride_bytes), lane.stride_bytes,
                  ~lane.own_key);
  }
}

}  // namespace verbslab::validation

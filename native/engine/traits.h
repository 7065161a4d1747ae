// What each operation and each transport does. src-shared/rdma/traffic/traits.ts has the planner's tables.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>

namespace verbslab {

// What an operation does to its target's memory.
enum class Effect : uint8_t { kWrites, kSends, kReads, kAtomic };

struct OperationTraits {
  Effect effect;
  // Whether it takes data from its local buffer. The others put data there.
  bool carries_payload;
};

// By ibv_wr_opcode.
inline constexpr OperationTraits kOperationTraits[] = {
    {Effect::kWrites, true},   // RDMA_WRITE
    {Effect::kWrites, true},   // RDMA_WRITE_WITH_IMM
    {Effect::kSends, true},    // SEND
    {Effect::kSends, true},    // SEND_WITH_IMM
    {Effect::kReads, false},   // RDMA_READ
    {Effect::kAtomic, false},  // ATOMIC_CMP_AND_SWP
    {Effect::kAtomic, false},  // ATOMIC_FETCH_AND_ADD
};

constexpr const OperationTraits& traits_of(ibv_wr_opcode opcode) { return kOperationTraits[opcode]; }
constexpr bool is_send(ibv_wr_opcode opcode) { return traits_of(opcode).effect == Effect::kSends; }
constexpr bool is_write(ibv_wr_opcode opcode) { return traits_of(opcode).effect == Effect::kWrites; }
constexpr bool is_read(ibv_wr_opcode opcode) { return opcode == IBV_WR_RDMA_READ; }
constexpr bool is_atomic(ibv_wr_opcode opcode) { return traits_of(opcode).effect == Effect::kAtomic; }

struct TransportTraits {
  // Whether every message arrives, so that both ends can number them alike.
  bool is_reliable;
  // The room for a routing header that comes first in each receive.
  uint32_t header_bytes;
};

// By ibv_qp_type, from IBV_QPT_RC.
inline constexpr TransportTraits kTransportTraits[] = {
    {true, 0},    // RC
    {false, 0},   // UC
    {false, 40},  // UD
};

constexpr const TransportTraits& traits_of(ibv_qp_type type) { return kTransportTraits[type - IBV_QPT_RC]; }

}  // namespace verbslab

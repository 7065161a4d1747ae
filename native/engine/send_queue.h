// What the general loop knows about each initiating queue pair, and each batch in flight.
#pragma once

#include "engine/requests.h"
#include "engine/ring.h"

namespace verbslab {

struct alignas(64) SendQueue {
  explicit SendQueue(const QpSpec& qp_spec)
      : qp(qp_spec.ibv),
        cq(qp_spec.ibv->send_cq),
        depth(qp_spec.send_depth),
        cursor(qp_spec),
        spec(qp_spec) {}

  bool has_room_for(uint32_t operations) const { return posted - retired.get() + operations <= depth; }

  ibv_qp* qp;
  ibv_cq* cq;
  uint32_t depth;
  // The polling thread's: batches whose completions are still to come, and whether it is being polled.
  uint32_t awaited = 0;
  bool listed = false;
  // Taken off the open QPs, until its next completion. Never set with a separate posting thread.
  bool parked = false;
  Counter retired;
  // The posting thread's. A receiver numbers only the SENDs.
  uint64_t posted = 0;
  Cursor cursor;
  uint64_t sends = 0;
  const QpSpec& spec;
};

struct Batch {
  uint64_t posted_ns;
  uint64_t due_ns;
  uint32_t qp_index, series;
  uint32_t operations;
  // Operations whose completion is still to come.
  uint32_t remaining;
};

// The rest of a batch, for patterns that validate, trace or move in bursts.
struct BatchNotes {
  uint64_t qp_sequence, pattern_sequence, burst_due_ns;
  uint32_t kind, cycle;
  // For a batch of atomics: how many the QP had before it.
  uint64_t atomic_sequence = 0;
};

// A request's id is its batch's number, with this added for the READs that follow validated WRITEs.
constexpr uint64_t kReadBack = uint64_t{1} << 32;

}  // namespace verbslab

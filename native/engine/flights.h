// What the general loop knows about each initiating queue pair, and each batch in flight.
#pragma once

#include "engine/requests.h"
#include "engine/ring.h"

namespace verbslab {

struct alignas(64) Lane {
  explicit Lane(const LaneSpec& lane)
      : qp(lane.qp), queue(lane.qp->send_cq), depth(lane.send_depth), cursor(lane), spec(lane) {}

  bool has_room_for(uint32_t operations) const { return posted - retired.get() + operations <= depth; }

  ibv_qp* qp;
  ibv_cq* queue;
  uint32_t depth;
  // The polling thread's: batches whose completions are still to come, and whether it is being polled.
  uint32_t awaited = 0;
  bool listed = false;
  Counter retired;
  // The posting thread's. A receiver numbers only the SENDs.
  uint64_t posted = 0;
  Cursor cursor;
  uint64_t sends = 0;
  const LaneSpec& spec;
};

struct Flight {
  uint64_t posted_ns;
  uint64_t due_ns;
  uint32_t lane, series;
  uint32_t operations;
  // Operations whose completion is still to come.
  uint32_t remaining;
};

// The rest of a flight, for patterns that validate, trace or move in bursts.
struct FlightNotes {
  uint64_t lane_sequence, pattern_sequence, burst_due_ns;
  uint32_t kind, cycle;
};

// A request's id is its flight's number, with this added for the READs that follow validated WRITEs.
constexpr uint64_t kReadBack = uint64_t{1} << 32;

}  // namespace verbslab

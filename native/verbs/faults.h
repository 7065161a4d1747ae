// Makes a device misbehave in a known way, so that tests can check what is reported.
#pragma once

#include <cstdint>
#include <vector>

#include "verbs/table.h"

namespace verbslab::faults {

// Operations and completions are numbered from 1 over the whole device, and 0 means never.
// agent/faults.ts describes the same fields.
struct Plan {
  // Holds each send completion back by the next of these, round and round.
  std::vector<uint64_t> completion_delays_ns;
  // In place of those, for the QP that is posted to first.
  uint64_t slow_qp_delay_ns = 0;
  uint64_t stall_at_operation = 0, stall_ns = 0;
  uint64_t fail_post_at_operation = 0;
  uint64_t fail_completion_at = 0;
  uint32_t failure_status = IBV_WC_GENERAL_ERR, vendor_code = 0;
  uint64_t lose_completions_from = 0;
  // Flips a bit of its data, or of what an atomic adds or compares.
  uint64_t corrupt_operation = 0;
  uint32_t corrupt_offset = 0;
  // Sends this operation with a key that its target never issued.
  uint64_t wrong_key_at_operation = 0;
  // Sends this WRITE to just past where it should go.
  uint64_t misplace_operation = 0;
  bool grh_required = false;
  int read_depth = 0;
  // Prints each connection's attributes, and each post's shape, to standard error.
  bool log_connections = false;
  uint64_t log_posts = 0;
};

// One device at a time can have faults. The plan holds until the device is closed.
OpenedDevice inject(OpenedDevice device, Plan plan);

}  // namespace verbslab::faults

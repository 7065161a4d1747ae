// Everything that the agent decided about one pattern. agent/addon.ts describes the same fields.
#pragma once

#include <infiniband/verbs.h>

#include <cstdint>
#include <vector>

#include "memory/memory.h"
#include "verbs/table.h"

namespace verbslab {

// One operation and size of the mix.
struct KindSpec {
  ibv_wr_opcode opcode = IBV_WR_RDMA_WRITE;
  uint32_t size_bytes = 0;
  double share = 1;
  bool is_inline = false;
};

// One end of one connection. src-shared/rdma/traffic/buffer-layout.ts explains the areas.
struct QpSpec {
  ibv_qp* ibv = nullptr;
  // The same QP, if it was made for ibv_wr_*.
  ibv_qp_ex* extended = nullptr;
  bool initiates = false;
  uint32_t send_depth = 0;
  uint32_t receive_depth = 0;
  uint32_t slots = 1;
  uint32_t stride_bytes = 0;
  // Set where the areas are in a GPU. See buffers.h.
  const Memory* gpu = nullptr;
  uint64_t source = 0, landing = 0, exposed = 0;
  // 0 unless the peer validates READs.
  uint64_t readable = 0;
  uint64_t receive = 0;
  uint32_t receive_slots = 1, receive_bytes = 0, receive_stride_bytes = 0;
  uint64_t remote_exposed = 0, remote_readable = 0;
  // False for a peer whose layout is not ours: every operation then goes to its advertised address.
  bool remote_has_slots = true;
  // How many words atomics work on, or 0 if neither end posts any, and whether this end holds such words.
  uint32_t atomic_words = 0;
  bool serves_atomics = false;
  std::vector<uint32_t> local_keys, remote_keys;
  // For datagrams.
  ibv_ah* address_handle = nullptr;
  uint32_t remote_qp_number = 0, qkey = 0;
  // Name the payloads that this end and its peer produce.
  uint64_t own_key = 0, peer_key = 0;
};

enum class Loop {
  // Any mix over any queue pairs, with every operation timed.
  kGeneral,
  // One operation in closed loop, with a sample timed.
  kStream,
  kPing,
  kPong,
  kCollective,
};

// One rank's part. collective.h explains the terms.
struct CollectiveSpec {
  bool is_ring = true;
  uint32_t steps = 0, chunks = 0, channels = 1;
  // Places in `qps`: peer by peer, from the next rank round to the previous one, and channel by channel.
  std::vector<uint32_t> qp_order;
  uint32_t receive_depth = 0;
  // The window is whole iterations, so the loop ends it, and not the recorder. 0 iterations means no limit.
  uint64_t window_ns = 0, iterations = 0;
};

enum class Pace { kClosed, kFixed, kUniform, kPoisson, kBursts };

struct EngineSpec {
  const VerbsTable* verbs = nullptr;
  std::vector<QpSpec> qps;
  std::vector<KindSpec> kinds;
  Loop loop = Loop::kGeneral;
  CollectiveSpec collective;
  Pace pace = Pace::kClosed;
  double mean_interval_ns = 0;
  // Operations in flight over all QPs.
  uint64_t max_outstanding = 1;
  uint32_t batch = 1;
  // Of `signal_every` and `batch`, one is a multiple of the other. Only the stream loop takes a value other
  // than 1 and the batch, and only it can time less than everything.
  uint32_t signal_every = 1;
  uint32_t time_every = 1;
  bool random_qps = false;
  bool populate = false;
  bool validate = false;
  uint64_t seed = 0;

  uint64_t buffer_ns = 0;
  uint64_t window_ns = 0;
  // For both, 0 means no limit.
  uint64_t iterations = 0;
  uint64_t max_operations = 0;

  // Operations to trace after letting `trace_after` pass, and half round trips to keep.
  uint32_t trace_count = 0;
  uint64_t trace_after = 0;
  uint32_t keep_samples = 0;
  // Set for an event-driven ping-pong.
  ibv_comp_channel* channel = nullptr;
  // A VerbsMarks ping-pong begins with one uncounted message from the target.
  bool ready_message = false;

  bool separate_poster = false;
  // There are more busy threads than cores, so an idle one must give way.
  bool share_cores = false;
  int numa_node = -1;
};

}  // namespace verbslab

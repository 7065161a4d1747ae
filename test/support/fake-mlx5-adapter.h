// The adapter of fake-mlx5.c, which includes this once. It reads WQEs from the provider's rings and writes
// CQEs into them. A message that takes a receive reaches its peer as a count in memory that all the
// processes share, and waits while the peer has no receive posted, as an RNR retry would.
#include <infiniband/mlx5dv.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MAX_QUEUES = 1 << 14, QP_NUMBERS = 1 << 16, FIRST_QP_NUMBER = 256 };

// Both counts have 16 bits, like a doorbell record. Of the messages, only the latest is described.
struct mailbox {
  _Alignas(64) uint16_t receives_posted;
  _Alignas(64) uint16_t messages;
  uint32_t cqe_opcode, bytes, immediate;
};

struct fabric {
  uint32_t qps_made;
  struct mailbox mailboxes[QP_NUMBERS];
};

// QPs that one thread sweeps, and what it has done for them.
struct sweep {
  struct qp** qps;
  unsigned count;
  unsigned long long completed, received;
  uint64_t link_free_ns;
};

struct cq {
  _Alignas(64) struct mlx5_cqe64* ring;  // Null while the slot is free.
  const uint32_t* polled_record;
  uint32_t size, written, polled;
  struct sweep senders, receivers;
};

struct qp {
  _Alignas(64) const uint32_t* doorbell_records;  // Null while the slot is free.
  const char* send_ring;
  struct cq *send_cq, *receive_cq;
  struct mailbox *mailbox, *peer;
  uint32_t number, user_index;
  uint16_t mask, next_block, received;
};

// FAKE_MLX5_NS_PER_OPERATION, or 0.
static uint64_t ns_per_operation;

static void die(const char* why) {
  fprintf(stderr, "fake-mlx5: %s\n", why);
  abort();
}

static uint64_t now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000ull + time.tv_nsec;
}

static uint32_t read_record(const uint32_t* record) {
  return be32toh(__atomic_load_n(record, __ATOMIC_ACQUIRE));
}

static const void* segment(const struct qp* qp, unsigned block, unsigned index) {
  return qp->send_ring + ((block + index / 4) & qp->mask) * MLX5_SEND_WQE_BB + index % 4 * 16;
}

// The data segments follow the control segment and, in all but a SEND, the remote address.
static uint32_t bytes_of(const struct qp* qp, unsigned block, unsigned first, unsigned segments) {
  uint32_t bytes = 0;
  for (unsigned i = first; i < segments; i++) {
    const uint32_t count = be32toh(((const struct mlx5_wqe_data_seg*)segment(qp, block, i))->byte_count);
    if (count & MLX5_INLINE_SEG) return count & ~MLX5_INLINE_SEG;
    bytes += count;
  }
  return bytes;
}

static inline void write_cqe(struct cq* cq, const struct qp* qp, unsigned kind, uint16_t place,
                             uint32_t opcode, uint32_t bytes, uint32_t immediate) {
  // The program's count of polled entries has 24 bits, and is read only when the ring looks full.
  if (((cq->written - cq->polled) & 0xffffff) == cq->size) {
    cq->polled = read_record(cq->polled_record);
    if (((cq->written - cq->polled) & 0xffffff) == cq->size) die("a completion queue overran");
  }
  struct mlx5_cqe64* entry = &cq->ring[cq->written & (cq->size - 1)];
  entry->srqn_uidx = htobe32(qp->user_index);
  entry->imm_inval_pkey = immediate;
  entry->byte_cnt = htobe32(bytes);
  entry->sop_drop_qpn = htobe32(opcode << 24 | qp->number);
  entry->wqe_counter = htobe16(place);
  // The low bit flips on each lap of the ring, and hands the entry over.
  __atomic_store_n(&entry->op_own, kind << 4 | !!(cq->written++ & cq->size), __ATOMIC_RELEASE);
}

// Says whether the peer had a receive for it.
static bool deliver(const struct qp* qp, uint16_t block, unsigned opcode, unsigned segments) {
  if (opcode != MLX5_OPCODE_SEND && opcode != MLX5_OPCODE_SEND_IMM && opcode != MLX5_OPCODE_RDMA_WRITE_IMM)
    die("a work request has an opcode that is not supported");
  struct mailbox* peer = qp->peer;
  if (peer->messages == __atomic_load_n(&peer->receives_posted, __ATOMIC_ACQUIRE)) return false;
  peer->cqe_opcode = opcode == MLX5_OPCODE_SEND       ? MLX5_CQE_RESP_SEND
                     : opcode == MLX5_OPCODE_SEND_IMM ? MLX5_CQE_RESP_SEND_IMM
                                                      : MLX5_CQE_RESP_WR_IMM;
  peer->bytes = bytes_of(qp, block, opcode == MLX5_OPCODE_RDMA_WRITE_IMM ? 2 : 1, segments);
  peer->immediate = ((const struct mlx5_wqe_ctrl_seg*)segment(qp, block, 0))->imm;
  __atomic_store_n(&peer->messages, peer->messages + 1, __ATOMIC_RELEASE);
  return true;
}

// Consumes up to `most` of the work requests that lie before block `end`, and returns how many.
static unsigned consume(struct qp* qp, uint16_t end, unsigned most) {
  uint16_t block = qp->next_block;
  unsigned done = 0;
  for (; block != end && done != most; done++) {
    const struct mlx5_wqe_ctrl_seg* control = segment(qp, block, 0);
    const uint32_t word = be32toh(control->opmod_idx_opcode);
    const unsigned opcode = word & 0xff, segments = be32toh(control->qpn_ds) & 0x3f;
    if ((uint16_t)(word >> 8) != block || segments == 0) die("a work request is malformed");
    if (opcode != MLX5_OPCODE_RDMA_WRITE && opcode != MLX5_OPCODE_RDMA_READ &&
        opcode != MLX5_OPCODE_ATOMIC_CS && opcode != MLX5_OPCODE_ATOMIC_FA &&
        !deliver(qp, block, opcode, segments))
      break;
    if (control->fm_ce_se & MLX5_WQE_CTRL_CQ_UPDATE) {
      const uint32_t bytes = opcode == MLX5_OPCODE_RDMA_READ ? bytes_of(qp, block, 2, segments) : 0;
      write_cqe(qp->send_cq, qp, MLX5_CQE_REQ, block, opcode, bytes, 0);
    }
    block += (segments + 3) / 4;
  }
  qp->next_block = block;
  return done;
}

// How many operations the link has had time for. An idle link saves up only a few.
static unsigned allowance(struct sweep* sweep) {
  enum { MOST_SAVED = 16 };
  if (ns_per_operation == 0) return -1;
  const uint64_t now = now_ns(), earliest = now - MOST_SAVED * ns_per_operation;
  if (sweep->link_free_ns < earliest) sweep->link_free_ns = earliest;
  return (now - sweep->link_free_ns) / ns_per_operation;
}

// Goes once round the send queues, a group at a time. A group's lines are all asked for before any
// is used, so that the cache misses overlap.
static bool sweep_sends(struct sweep* sweep) {
  enum { GROUP = 16 };
  const unsigned most = allowance(sweep);
  unsigned done = 0;
  for (unsigned next = 0; next < sweep->count && done != most;) {
    struct qp* busy[GROUP];
    uint16_t ends[GROUP];
    unsigned count = 0;
    for (; next < sweep->count && count < GROUP; next++) {
      struct qp* qp = sweep->qps[next];
      if ((ends[count] = read_record(qp->doorbell_records + MLX5_SND_DBR)) == qp->next_block) continue;
      for (uint16_t block = qp->next_block; block != ends[count]; block++)
        __builtin_prefetch(segment(qp, block, 0));
      __builtin_prefetch(&qp->send_cq->ring[qp->send_cq->written & (qp->send_cq->size - 1)], 1);
      busy[count++] = qp;
    }
    for (unsigned i = 0; i < count; i++) done += consume(busy[i], ends[i], most - done);
  }
  sweep->completed += done;
  sweep->link_free_ns += done * ns_per_operation;
  return done != 0;
}

static bool sweep_receives(struct sweep* sweep) {
  const unsigned long long before = sweep->received;
  for (unsigned i = 0; i < sweep->count; i++) {
    struct qp* qp = sweep->qps[i];
    struct mailbox* box = qp->mailbox;
    const uint16_t posted = read_record(qp->doorbell_records + MLX5_RCV_DBR);
    if (box->receives_posted != posted) __atomic_store_n(&box->receives_posted, posted, __ATOMIC_RELEASE);
    for (const uint16_t end = __atomic_load_n(&box->messages, __ATOMIC_ACQUIRE); qp->received != end;) {
      write_cqe(qp->receive_cq, qp, box->cqe_opcode, qp->received++, 0, box->bytes, box->immediate);
      sweep->received++;
    }
  }
  return sweep->received != before;
}

static void add_to(struct sweep* sweep, struct qp* qp) {
  sweep->qps = realloc(sweep->qps, (sweep->count + 1) * sizeof qp);
  sweep->qps[sweep->count++] = qp;
}

static void remove_from(struct sweep* sweep, const struct qp* qp) {
  for (unsigned i = 0; i < sweep->count; i++) {
    if (sweep->qps[i] == qp) sweep->qps[i] = sweep->qps[--sweep->count];
  }
}

// The stream loop's two ways to hand WRs to a provider. A post is start(), an add() for each WR, and
// finish(), which rings the doorbell once. label() sets the id and flags of the WRs that follow.
#pragma once

#include "engine/requests.h"

namespace verbslab {

// ibv_wr_*, with which the provider writes each WQE as it is described. On mlx5 that takes a third fewer
// instructions than reading a list of WRs back.
class DirectPoster {
 public:
  // A QP's slots, as Cursor walks them where there is one key at each end.
  struct Target {
    Target(const QpSpec& spec, const KindSpec& kind)
        : qp(spec.extended),
          local(is_read(kind.opcode) ? spec.landing : spec.source),
          remote(is_read(kind.opcode) ? spec.remote_readable : spec.remote_exposed),
          area_bytes(uint64_t{spec.slots} * spec.stride_bytes),
          stride_bytes(spec.stride_bytes),
          lkey(spec.local_keys.front()),
          rkey(spec.remote_keys.empty() ? 0 : spec.remote_keys.front()) {}

    ibv_qp_ex* qp;
    uint64_t local, remote, area_bytes, offset = 0;
    uint32_t stride_bytes, lkey, rkey;
  };

  // Atomics are too slow to gain. Inline data gains little here, and Soft-RoCE fails a WR made with
  // ibv_wr_set_inline_data.
  static bool suits(const QpSpec& qp, const KindSpec& kind) {
    const bool has_one_key = qp.local_keys.size() == 1 && qp.remote_keys.size() <= 1;
    return qp.extended && qp.remote_has_slots && has_one_key && !kind.is_inline && !is_atomic(kind.opcode);
  }

  DirectPoster(Target& target, const KindSpec& kind)
      : target_(target), qp_(target.qp), offset_(target.offset), kind_(kind) {}
  ~DirectPoster() { target_.offset = offset_; }

  void start() { ibv_wr_start(qp_); }

  void label(uint64_t wr_id, unsigned flags) {
    qp_->wr_id = wr_id;
    qp_->wr_flags = flags;
  }

  [[gnu::always_inline]] void add() {
    const uint64_t remote = target_.remote + offset_;
    if (__builtin_expect(kind_.opcode == IBV_WR_RDMA_WRITE, 1)) {
      ibv_wr_rdma_write(qp_, target_.rkey, remote);
    } else if (kind_.opcode == IBV_WR_RDMA_READ) {
      ibv_wr_rdma_read(qp_, target_.rkey, remote);
    } else if (kind_.opcode == IBV_WR_SEND) {
      ibv_wr_send(qp_);
    } else if (kind_.opcode == IBV_WR_SEND_WITH_IMM) {
      ibv_wr_send_imm(qp_, htonl(kind_.size_bytes));
    } else {
      ibv_wr_rdma_write_imm(qp_, target_.rkey, remote, htonl(kind_.size_bytes));
    }
    ibv_wr_set_sge(qp_, target_.lkey, target_.local + offset_, kind_.size_bytes);
    if ((offset_ += target_.stride_bytes) == target_.area_bytes) offset_ = 0;
  }

  // Returns an errno. A provider then takes none of the post.
  int finish() { return ibv_wr_complete(qp_); }
  uint32_t taken_before_error() const { return 0; }

 private:
  Target& target_;
  ibv_qp_ex* const qp_;
  uint64_t offset_;
  const KindSpec kind_;
};

// ibv_post_send, which every provider has.
class ListPoster {
 public:
  ListPoster(ibv_qp* qp, Cursor& cursor, WrList& list, const KindSpec& kind)
      : qp_(qp), cursor_(cursor), first_(list.begin()), inline_flag_(kind.is_inline ? IBV_SEND_INLINE : 0) {}

  void start() { next_ = first_; }

  void label(uint64_t wr_id, unsigned flags) {
    wr_id_ = wr_id;
    flags_ = flags | inline_flag_;
  }

  [[gnu::always_inline]] void add() {
    next_->wr_id = wr_id_;
    next_->send_flags = flags_;
    next_->next = next_ + 1;
    cursor_.aim(*next_++);
  }

  int finish() {
    next_[-1].next = nullptr;
    ibv_send_wr* refused = first_;
    const int error = ibv_post_send(qp_, first_, &refused);
    taken_ = refused - first_;
    return error;
  }
  uint32_t taken_before_error() const { return taken_; }

 private:
  ibv_qp* const qp_;
  Cursor& cursor_;
  ibv_send_wr* const first_;
  ibv_send_wr* next_ = nullptr;
  const unsigned inline_flag_;
  uint64_t wr_id_ = 0;
  unsigned flags_ = 0;
  uint32_t taken_ = 0;
};

}  // namespace verbslab

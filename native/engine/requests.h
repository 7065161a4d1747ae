// Work requests, built before the traffic starts.
#pragma once

#include <arpa/inet.h>

#include <vector>

#include "engine/atomics.h"
#include "engine/spec.h"
#include "engine/traits.h"

namespace verbslab {

// A batch of linked WRs, which one ibv_post_send takes. Its last one is always signalled, so any tail of it
// is a shorter batch.
class WrList {
 public:
  WrList(const KindSpec& kind, uint32_t batch, bool signal_last_only) : requests_(batch), pieces_(batch) {
    for (uint32_t i = 0; i < batch; i++) {
      const bool last = i + 1 == batch;
      pieces_[i].length = kind.size_bytes;
      ibv_send_wr& request = requests_[i];
      request.next = last ? nullptr : &requests_[i + 1];
      request.sg_list = &pieces_[i];
      request.num_sge = 1;
      request.opcode = kind.opcode;
      request.imm_data = htonl(kind.size_bytes);
      if (last || !signal_last_only) request.send_flags |= IBV_SEND_SIGNALED;
      if (kind.is_inline) request.send_flags |= IBV_SEND_INLINE;
    }
  }
  WrList(WrList&&) = default;

  ibv_send_wr* begin() { return requests_.data(); }
  ibv_send_wr* end() { return requests_.data() + requests_.size(); }

 private:
  std::vector<ibv_send_wr> requests_;
  std::vector<ibv_sge> pieces_;
};

// Walks through a QP's slots and keys, one step for each operation.
class Cursor {
 public:
  explicit Cursor(const QpSpec& qp)
      : local_{qp.source, qp.landing},
        remote_{qp.remote_exposed, qp.remote_readable},
        remote_mask_(qp.remote_has_slots ? ~uint64_t{0} : 0),
        area_bytes_(uint64_t{qp.slots} * qp.stride_bytes),
        stride_bytes_(qp.stride_bytes),
        local_key_(qp.local_keys.front()),
        remote_key_(qp.remote_keys.empty() ? 0 : qp.remote_keys.front()),
        plain_(!qp.address_handle && qp.atomic_words == 0 && qp.local_keys.size() == 1 &&
               qp.remote_keys.size() <= 1),
        qp_(&qp) {}

  void aim(ibv_send_wr& request) {
    const bool reads = is_read(request.opcode);
    request.sg_list->addr = local_[reads] + offset_;
    request.sg_list->lkey = local_key_;
    request.wr.rdma.remote_addr = remote_[reads] + (offset_ & remote_mask_);
    request.wr.rdma.rkey = remote_key_;
    offset_ = offset_ + stride_bytes_ == area_bytes_ ? 0 : offset_ + stride_bytes_;
    if (__builtin_expect(!plain_, 0)) aim_further(request);
  }

  uint64_t atomics_aimed() const { return atomics_; }

 private:
  // Out of line, which keeps its registers out of the plain loop.
  [[gnu::noinline]] void aim_further(ibv_send_wr& request) {
    if (qp_->atomic_words != 0 && is_atomic(request.opcode))
      atomics::aim(*qp_, atomics_++, remote_key_, request);
    if (qp_->address_handle) request.wr.ud = {qp_->address_handle, qp_->remote_qp_number, qp_->qkey};
    if (++local_turn_ == qp_->local_keys.size()) local_turn_ = 0;
    local_key_ = qp_->local_keys[local_turn_];
    if (qp_->remote_keys.empty()) return;
    if (++remote_turn_ == qp_->remote_keys.size()) remote_turn_ = 0;
    remote_key_ = qp_->remote_keys[remote_turn_];
  }

  uint64_t local_[2], remote_[2];
  uint64_t remote_mask_, area_bytes_, offset_ = 0;
  uint32_t stride_bytes_, local_key_, remote_key_, local_turn_ = 0, remote_turn_ = 0;
  bool plain_;
  const QpSpec* qp_;
  uint64_t atomics_ = 0;
};

}  // namespace verbslab

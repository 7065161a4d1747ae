#include "verbs/faults.h"

#include <cerrno>
#include <cstdio>
#include <deque>
#include <mutex>
#include <unordered_map>

#include "engine/clock.h"
#include "engine/traits.h"

namespace verbslab::faults {
namespace {

struct Held {
  ibv_wc completion;
  uint64_t until_ns;
};

struct Injector {
  Plan plan;
  VerbsTable inner, outer;
  ibv_context_ops inner_ops;
  uint64_t operations = 0, completions = 0;
  uint32_t first_qp_number = 0;
  // A READ can only be spoilt once it has landed.
  uint8_t* byte_to_spoil = nullptr;
  uint64_t spoil_at_id = 0;
  std::unordered_map<ibv_cq*, std::deque<Held>> held;
};

std::mutex mutex;
Injector injector;

int post_send(ibv_qp* qp, ibv_send_wr* first, ibv_send_wr** refused) {
  const std::lock_guard lock(mutex);
  const Plan& plan = injector.plan;
  for (ibv_send_wr* request = first; request; request = request->next) {
    const uint64_t number = ++injector.operations;
    if (number == 1) injector.first_qp_number = qp->qp_num;
    if (number == plan.fail_post_at_operation) return *refused = first, EINVAL;
    if (number == plan.stall_at_operation) clock::sleep_for(plan.stall_ns);
    if (number == plan.wrong_key_at_operation) request->wr.rdma.rkey = ~request->wr.rdma.rkey;
    if (number == plan.misplace_operation) request->wr.rdma.remote_addr += request->sg_list->length;
    if (number <= plan.log_posts) {
      std::fprintf(stderr,
                   "faults: post qp=%u last=%d signalled=%d inline=%d lkey=%u rkey=%u first_byte=%u\n",
                   qp->qp_num, !request->next, !!(request->send_flags & IBV_SEND_SIGNALED),
                   !!(request->send_flags & IBV_SEND_INLINE), request->sg_list->lkey, request->wr.rdma.rkey,
                   *reinterpret_cast<uint8_t*>(request->sg_list->addr));
    }
    if (number != plan.corrupt_operation || plan.corrupt_offset >= request->sg_list->length) continue;
    uint8_t* const byte = reinterpret_cast<uint8_t*>(request->sg_list->addr) + plan.corrupt_offset;
    if (is_atomic(request->opcode)) {
      request->wr.atomic.compare_add ^= uint64_t{0x10} << 8 * plan.corrupt_offset;
    } else if (is_read(request->opcode)) {
      injector.byte_to_spoil = byte;
      injector.spoil_at_id = request->wr_id;
    } else {
      *byte ^= 0x10;
    }
  }
  return injector.inner_ops.post_send(qp, first, refused);
}

// Says whether the completion is still to be delivered.
bool tamper(ibv_wc& completion, uint64_t& delay_ns) {
  const Plan& plan = injector.plan;
  if (completion.status != IBV_WC_SUCCESS || (completion.opcode & IBV_WC_RECV)) return true;
  const uint64_t number = ++injector.completions;
  if (injector.byte_to_spoil && completion.opcode == IBV_WC_RDMA_READ &&
      completion.wr_id == injector.spoil_at_id) {
    *injector.byte_to_spoil ^= 0x10;
    injector.byte_to_spoil = nullptr;
  }
  if (number == plan.fail_completion_at) {
    completion.status = static_cast<ibv_wc_status>(plan.failure_status);
    completion.vendor_err = plan.vendor_code;
  }
  const auto& delays = plan.completion_delays_ns;
  if (!delays.empty()) delay_ns = delays[(number - 1) % delays.size()];
  if (plan.slow_qp_delay_ns != 0 && completion.qp_num == injector.first_qp_number)
    delay_ns = plan.slow_qp_delay_ns;
  return plan.lose_completions_from == 0 || number < plan.lose_completions_from;
}

int poll_cq(ibv_cq* queue, int most, ibv_wc* out) {
  const std::lock_guard lock(mutex);
  const int count = injector.inner_ops.poll_cq(queue, most, out);
  if (count < 0) return count;
  std::deque<Held>& held = injector.held[queue];
  if (count == 0 && held.empty()) return 0;
  const uint64_t now_ns = clock::now();
  for (int i = 0; i < count; i++) {
    uint64_t delay_ns = 0;
    if (tamper(out[i], delay_ns)) held.push_back({out[i], now_ns + delay_ns});
  }
  int released = 0;
  for (; released < most && !held.empty() && held.front().until_ns <= now_ns; held.pop_front()) {
    out[released++] = held.front().completion;
  }
  return released;
}

int query_device(ibv_context* context, ibv_device_attr* attributes) {
  const int error = injector.inner.query_device(context, attributes);
  if (const int depth = injector.plan.read_depth)
    attributes->max_qp_rd_atom = attributes->max_qp_init_rd_atom = depth;
  return error;
}

int query_port(ibv_context* context, uint8_t port, ibv_port_attr* attributes) {
  const int error = injector.inner.query_port(context, port, attributes);
  if (injector.plan.grh_required) attributes->flags |= IBV_QPF_GRH_REQUIRED;
  return error;
}

int modify_qp(ibv_qp* qp, ibv_qp_attr* a, int mask) {
  if (injector.plan.log_connections && (mask & IBV_QP_AV)) {
    std::fprintf(
        stderr,
        "faults: rtr qp=%u lid=%u global=%u hop_limit=%u traffic_class=%u flow_label=%u service_level=%u "
        "mtu=%u responder_reads=%u min_rnr_timer=%u psn=%u\n",
        qp->qp_num, a->ah_attr.dlid, a->ah_attr.is_global, a->ah_attr.grh.hop_limit,
        a->ah_attr.grh.traffic_class, a->ah_attr.grh.flow_label, a->ah_attr.sl, 128u << a->path_mtu,
        a->max_dest_rd_atomic, a->min_rnr_timer, a->rq_psn);
  }
  if (injector.plan.log_connections && (mask & IBV_QP_TIMEOUT)) {
    std::fprintf(stderr, "faults: rts qp=%u timeout=%u retries=%u rnr_retries=%u initiator_reads=%u psn=%u\n",
                 qp->qp_num, a->timeout, a->retry_cnt, a->rnr_retry, a->max_rd_atomic, a->sq_psn);
  }
  return injector.inner.modify_qp(qp, a, mask);
}

}  // namespace

OpenedDevice inject(OpenedDevice device, Plan plan) {
  const std::lock_guard lock(mutex);
  injector = {};
  injector.plan = std::move(plan);
  injector.inner = injector.outer = *device.verbs;
  injector.inner_ops = device.context->ops;
  injector.outer.query_device = query_device;
  injector.outer.query_port = query_port;
  injector.outer.modify_qp = modify_qp;
  // ibv_wr_* would go past post_send().
  injector.outer.create_extended_qp = nullptr;
  // Nothing wakes the thread when a held completion is due.
  if (!injector.plan.completion_delays_ns.empty() || injector.plan.slow_qp_delay_ns != 0)
    injector.outer.attach_wakeup = nullptr;
  device.context->ops.post_send = post_send;
  device.context->ops.poll_cq = poll_cq;
  return {&injector.outer, device.context};
}

}  // namespace verbslab::faults

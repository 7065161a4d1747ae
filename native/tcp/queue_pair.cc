#include "tcp/queue_pair.h"

#include "tcp/adapter.h"

namespace verbslab::tcp {
namespace {

struct Masks {
  int required, optional;
};

struct Transition {
  ibv_qp_state from, to;
  Masks rc, ud;
};

constexpr int kRcInit = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int kUdInit = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
constexpr int kRcReceive = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                           IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
constexpr int kRcSend =
    IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC;
constexpr int kRcRunning = IBV_QP_CUR_STATE | IBV_QP_ACCESS_FLAGS | IBV_QP_MIN_RNR_TIMER;
constexpr int kUdRunning = IBV_QP_CUR_STATE | IBV_QP_QKEY;

// Those of `man ibv_modify_qp`, without alternate paths and draining.
constexpr Transition kTransitions[] = {
    {IBV_QPS_RESET, IBV_QPS_INIT, {kRcInit, 0}, {kUdInit, 0}},
    {IBV_QPS_INIT, IBV_QPS_INIT, {0, kRcInit}, {0, kUdInit}},
    {IBV_QPS_INIT,
     IBV_QPS_RTR,
     {kRcReceive, IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX},
     {0, IBV_QP_PKEY_INDEX | IBV_QP_QKEY}},
    {IBV_QPS_RTR, IBV_QPS_RTS, {kRcSend, kRcRunning}, {IBV_QP_SQ_PSN, kUdRunning}},
    {IBV_QPS_RTS, IBV_QPS_RTS, {0, kRcRunning}, {0, kUdRunning}},
};

bool allowed(ibv_qp_type type, ibv_qp_state from, ibv_qp_state to, int mask) {
  mask &= ~IBV_QP_STATE;
  if (to == IBV_QPS_RESET || (to == IBV_QPS_ERR && from != IBV_QPS_RESET)) return mask == 0;
  for (const Transition& transition : kTransitions) {
    if (transition.from != from || transition.to != to) continue;
    const Masks& masks = type == IBV_QPT_RC ? transition.rc : transition.ud;
    return (mask & ~masks.optional) == masks.required;
  }
  return false;
}

// Copies the attributes that the mask names. False if one is out of range.
bool merge(ibv_qp_attr& into, const ibv_qp_attr& from, int mask) {
  bool valid = true;
  const auto take = [&](int bit, auto field, uint32_t least, uint32_t most) {
    if (!(mask & bit)) return;
    into.*field = from.*field;
    const uint32_t value = from.*field;
    valid = valid && value >= least && value <= most;
  };
  take(IBV_QP_PKEY_INDEX, &ibv_qp_attr::pkey_index, 0, 0);
  take(IBV_QP_PORT, &ibv_qp_attr::port_num, 1, 1);
  take(IBV_QP_ACCESS_FLAGS, &ibv_qp_attr::qp_access_flags, 0, 2 * IBV_ACCESS_REMOTE_ATOMIC - 1);
  take(IBV_QP_QKEY, &ibv_qp_attr::qkey, 0, UINT32_MAX);
  take(IBV_QP_PATH_MTU, &ibv_qp_attr::path_mtu, IBV_MTU_256, IBV_MTU_4096);
  take(IBV_QP_DEST_QPN, &ibv_qp_attr::dest_qp_num, 0, k24Bits);
  take(IBV_QP_RQ_PSN, &ibv_qp_attr::rq_psn, 0, UINT32_MAX);
  take(IBV_QP_SQ_PSN, &ibv_qp_attr::sq_psn, 0, UINT32_MAX);
  take(IBV_QP_MAX_DEST_RD_ATOMIC, &ibv_qp_attr::max_dest_rd_atomic, 0, kMaxReadDepth);
  take(IBV_QP_MAX_QP_RD_ATOMIC, &ibv_qp_attr::max_rd_atomic, 0, kMaxReadDepth);
  take(IBV_QP_MIN_RNR_TIMER, &ibv_qp_attr::min_rnr_timer, 0, 31);
  take(IBV_QP_TIMEOUT, &ibv_qp_attr::timeout, 0, 31);
  take(IBV_QP_RETRY_CNT, &ibv_qp_attr::retry_cnt, 0, 7);
  take(IBV_QP_RNR_RETRY, &ibv_qp_attr::rnr_retry, 0, 7);
  if (mask & IBV_QP_AV) into.ah_attr = from.ah_attr;
  return valid;
}

}  // namespace

QueuePair::QueuePair(Adapter& adapter, ibv_pd* domain, const ibv_qp_init_attr& init, uint32_t number)
    : ibv_qp{},
      adapter(adapter),
      capacity(init.cap),
      signal_all(init.sq_sig_all),
      send_slots(std::make_shared<std::atomic<uint32_t>>(0)),
      receive_slots(std::make_shared<std::atomic<uint32_t>>(0)) {
  context = &adapter;
  qp_context = init.qp_context;
  pd = domain;
  send_cq = init.send_cq;
  recv_cq = init.recv_cq;
  qp_num = number;
  qp_type = init.qp_type;
}

int QueuePair::modify(const ibv_qp_attr& wanted, int mask) {
  const ibv_qp_state from = current_state, to = mask & IBV_QP_STATE ? wanted.qp_state : from;
  if ((mask & IBV_QP_CUR_STATE) && wanted.cur_qp_state != from) return EINVAL;
  ibv_qp_attr merged = attributes;
  if (!allowed(qp_type, from, to, mask) || !merge(merged, wanted, mask)) return EINVAL;
  if (mask & IBV_QP_AV) {
    peer = adapter.peer_at(wanted.ah_attr);
    if (!peer) return EINVAL;
  }
  attributes = merged;
  if (mask & IBV_QP_RQ_PSN) responder.start(wanted.rq_psn & k24Bits);
  if (mask & IBV_QP_SQ_PSN) requester.start(wanted.sq_psn);
  current_state = state = to;
  if (to == IBV_QPS_RESET) reset();
  if (to == IBV_QPS_ERR) enter_error();
  return 0;
}

void QueuePair::begin_error() {
  current_state = IBV_QPS_ERR;
  adapter.network.stop_borrowing();
}

void QueuePair::enter_error() {
  begin_error();
  requester.flush();
  responder.flush();
}

void QueuePair::reset() {
  adapter.network.stop_borrowing();
  requester.reset();
  responder.reset();
  attributes = {};
  peer = nullptr;
}

}  // namespace verbslab::tcp

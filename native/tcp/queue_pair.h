// A queue pair: its attributes, its states, and the checks that posting makes.
#pragma once

#include <atomic>

#include "tcp/completion_queue.h"
#include "tcp/requester.h"
#include "tcp/responder.h"

namespace verbslab::tcp {

class Adapter;

constexpr uint32_t kMaxInlineBytes = 512;
constexpr uint8_t kMaxReadDepth = 128;
constexpr uint32_t kMaxQueuePairs = 1 << 20;

struct QueuePair : ibv_qp {
  QueuePair(Adapter& adapter, ibv_pd* domain, const ibv_qp_init_attr& init, uint32_t number);

  // These two are called without the adapter's lock. Like modify(), they return an errno.
  int post_send(ibv_send_wr* requests, ibv_send_wr** refused);
  int post_receive(ibv_recv_wr* requests, ibv_recv_wr** refused);

  int modify(const ibv_qp_attr& wanted, int mask);
  // Precedes the completion or event that tells of an error, so that whoever sees it finds the state
  // changed and the buffers their own again.
  void begin_error();
  // Also flushes both queues.
  void enter_error();
  void reset();

  bool receiving() const { return current_state == IBV_QPS_RTR || current_state == IBV_QPS_RTS; }
  bool connected_to(const Link& link, const Frame& frame) const {
    return peer && frame.source_qp == attributes.dest_qp_num && peer->endpoint == link.remote;
  }

  Adapter& adapter;
  const ibv_qp_cap capacity;
  const bool signal_all;
  const SlotCount send_slots, receive_slots;
  std::atomic<ibv_qp_state> current_state{IBV_QPS_RESET};
  std::atomic<int> unacknowledged_events{0};
  ibv_qp_attr attributes{};
  Peer* peer = nullptr;  // of an RC queue pair, from RTR on
  Requester requester{*this};
  Responder responder{*this};
};

}  // namespace verbslab::tcp

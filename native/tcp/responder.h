// The half of a queue pair that holds receives and carries out a peer's requests.
#pragma once

#include <mutex>

#include "tcp/link.h"

namespace verbslab::tcp {

struct QueuePair;

struct ReceiveRequest {
  uint64_t id;
  ibv_sge local;
};

// All but post() need the adapter's lock.
class Responder {
 public:
  explicit Responder(QueuePair& qp) : qp_(qp) {}

  void post(const ReceiveRequest& request);

  void start(uint32_t first_psn) { expected_psn_ = first_psn; }
  Place admit(Link& link, const Frame& request);
  void deliver(Link& link, const Frame& request);
  void deliver_datagram(const Link& link, const Frame& datagram);
  void take_turn(Link& link);

  // Completes every receive as flushed.
  void flush();
  // Forgets everything, having told the requester what it would otherwise wait for.
  void reset();

 private:
  Place admit_remote_access(Link& link, const Frame& request);
  Place admit_send(Link& link, const Frame& request, const ReceiveRequest& receive);
  Place remote_memory(const Frame& request) const;
  std::nullopt_t reject(Link& link, Kind verdict);
  std::nullopt_t fail(Link& link, Kind verdict, ibv_event_type event);
  void fail_receive(ibv_wc_status status);
  void send_read_data(Link& link);
  void send_verdicts(Link& link);
  void schedule(Link& link);
  std::optional<ReceiveRequest> next_receive();
  void complete_receive(ibv_wc wc, bool solicited);

  QueuePair& qp_;
  std::mutex receives_mutex_;
  Ring<ReceiveRequest> receives_;

  uint32_t expected_psn_ = 0, expected_offset_ = 0;
  uint64_t link_id_ = 0;
  uint32_t attempt_ = 0;
  bool attempt_rejected_ = false;  // the rest of it is ignored

  // Owed to the requester, in this order. A READ's offset says how much of it has been sent.
  Ring<Frame> reads_;
  bool ack_due_ = false;
  std::optional<Kind> verdict_;
  bool has_turn_ = false;
};

}  // namespace verbslab::tcp

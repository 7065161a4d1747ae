// The half of a queue pair that sends requests and waits for their replies. All under the adapter's lock.
#pragma once

#include <memory>

#include "tcp/link.h"

namespace verbslab::tcp {

struct QueuePair;

struct SendRequest {
  uint64_t id;
  ibv_sge local;
  std::unique_ptr<uint8_t[]> inline_data;
  Peer* peer;
  uint64_t remote_address;
  uint32_t remote_key;
  uint32_t remote_qp;
  uint32_t immediate;
  Kind kind;
  uint8_t frame_flags;
  bool signalled, fenced;
};

class Requester {
 public:
  explicit Requester(QueuePair& qp) : qp_(qp) {}

  void start(uint32_t first_psn);
  void enqueue(SendRequest request);
  void take_turn(Link& link);
  Place admit(const Frame& reply);
  void deliver(const Frame& reply);
  // Ends the pause that began with this attempt.
  void resume(uint32_t attempt);
  void on_silence(uint64_t silent_ns);

  // Completes everything as flushed.
  void flush();
  // Forgets everything.
  void reset();

 private:
  void schedule();
  bool may_send();
  void send_segment(Link& link);
  Place local_memory(const SendRequest& request) const;
  bool acknowledge_before(uint32_t psn);
  void start_again_after(uint64_t pause_ns);
  void rewind();
  uint64_t patience_ns() const;
  SendRequest pop();
  void complete(ibv_wc_status status);
  void fail(ibv_wc_status status);

  QueuePair& qp_;
  Ring<SendRequest> queue_;  // not yet complete
  uint32_t first_psn_ = 0;   // that of the queue's front
  uint32_t attempt_ = 0;
  uint32_t sent_ = 0;        // whole requests, from the front
  uint32_t sent_bytes_ = 0;  // of the one after those
  uint32_t read_bytes_ = 0;  // that have come for a READ at the front
  uint32_t reads_in_flight_ = 0;
  uint32_t unsignalled_ = 0;  // complete, but still holding their slots
  uint32_t not_ready_count_ = 0;
  uint64_t refused_for_ns_ = 0;
  uint64_t waiting_on_link_ = 0;
  // Why the next request cannot be sent. It fails once those before it are complete.
  ibv_wc_status fault_ = IBV_WC_SUCCESS;
  bool paused_ = false;
};

}  // namespace verbslab::tcp

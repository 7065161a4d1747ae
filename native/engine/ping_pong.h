// Either end of a ping-pong. The initiator times each round trip and records half of it.
#pragma once

#include "engine/receiver.h"
#include "engine/requests.h"
#include "engine/sender.h"

namespace verbslab {

class PingPong final : public Sender {
 public:
  PingPong(const EngineSpec& spec, StopFlag& stop_flag, Receiver& receiver);

  bool post();
  bool poll();
  uint64_t next_due_ns() const { return clock::kNever; }

  // Sleeps until a receive completes, if that is what this end is waiting for. Says whether it was.
  bool wait_for_event();

 private:
  bool send(bool counted);
  bool has_arrived();
  void check_written();
  void finish_round_trip();
  bool reap();
  uint8_t marker_of(uint64_t sequence) const { return sequence % 255 + 1; }

  Receiver& receiver_;
  const QpSpec& qp_;
  const KindSpec& kind_;
  const bool initiates_;
  // A plain WRITE completes nothing at its target, which sees it arrive by its last byte.
  const bool watches_memory_;
  WrList wr_list_;
  Cursor cursor_;
  bool ready_message_pending_;
  bool awaits_arrival_;
  uint64_t sent_ = 0, arrived_ = 0, sent_at_ns_ = 0;
  uint32_t unreaped_ = 0;
  size_t next_sample_ = 0;
};

}  // namespace verbslab

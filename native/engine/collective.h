// One rank of a collective. It moves chunks as WRITEs with immediate data, and does no arithmetic on them.
//
// An iteration is `steps` steps. In each, every channel sends `chunks` chunks to one peer and receives as
// many from another, and a chunk may leave only when its counterpart of the step before has arrived. The
// receiver grants room with credits. Everything that ranks tell each other is immediate data, so the payload
// may lie where the processor cannot reach it.
#pragma once

#include <vector>

#include "engine/sender.h"

namespace verbslab {

// Of the window's iterations. Read it only once the loop has finished.
struct CollectiveResult {
  uint64_t iterations = 0;
  uint64_t sum_ns = 0, min_ns = UINT64_MAX, max_ns = 0;
  std::vector<uint64_t> time_buckets = std::vector<uint64_t>(kBuckets);
  uint64_t validated = 0;
  // For how long the rank had a chunk to send, less the paths' own round trips. The rest of the time it
  // waited.
  uint64_t busy_ns = 0;
  // By QP: the chunks that it sent, and its own such time. A ring's way back is that of the cool-down.
  std::vector<uint64_t> sent, sending_ns;
  // The same for the chunks that queued behind others. They show what the link sustains, and not its burst.
  std::vector<uint64_t> queued, queued_ns;
};

class Collective final : public Sender {
 public:
  // Posts the receives.
  Collective(const EngineSpec& spec, StopFlag& stop_flag);

  void begin(uint64_t start_ns);
  bool post();
  bool poll();
  // Ends the iteration if it is complete, and begins the next.
  bool steer();
  // Data may come at any moment, so only a device that wakes the thread lets it sleep.
  uint64_t next_due_ns() const { return spec_.verbs->attach_wakeup ? clock::kNever : 0; }

  const CollectiveResult& result() const { return result_; }

 private:
  struct InFlight {
    uint64_t ready_ns, posted_ns;
    bool is_queued;
  };

  // Both directions of one QP. The counts are of chunks, since the start.
  struct Link {
    const QpSpec* qp;
    std::vector<InFlight> in_flight;
    uint64_t sent = 0, completed = 0, credited = 0;
    uint64_t arrived = 0, consumed = 0, granted = 0;
    uint64_t completed_at_ns = 0;
    // A credit has no payload, so the quickest one measures the path's round trip.
    uint64_t credit_posted_ns = 0, round_trip_ns = clock::kNever;
    bool credit_in_flight = false;
  };

  struct Position {
    uint32_t step = 0, chunk = 0;
  };

  struct Channel {
    uint32_t number;
    // The next chunk to send, and the next that has yet to arrive.
    Position out{}, in{};
    // Since when the next chunk could have left, had there been room.
    uint64_t ready_ns = clock::kNever;
  };

  void begin_iteration(uint64_t now_ns);
  bool wants_last(uint64_t now_ns) const;
  void record_iteration(uint64_t now_ns);
  void end_stage();
  bool is_measuring() const { return recorder.stage() == Stage::kWindow; }
  // One way alone cannot tell a slow sender from a slow receiver, so a ring cools down the other way round.
  bool turns_back() const { return plan_.is_ring && peers_ > 1; }
  bool is_turned() const { return turns_back() && recorder.stage() == Stage::kCoolDown; }
  uint32_t target_of(uint32_t step) const;
  Link& link_of(const Channel& channel, uint32_t peer);
  void advance(Position& position) const;
  bool has_data(Channel& channel);
  void send_chunk(Link& link, uint64_t ready_ns, uint64_t now_ns);
  void grant_credit(Link& link);
  bool post_request(Link& link, ibv_send_wr& request);
  void post_receive(uint32_t index);
  int take(ibv_cq* queue);
  void on_sent(const ibv_wc& completion);
  void on_received(const ibv_wc& completion);
  bool holds_its_bytes(const Link& link, const ibv_wc& completion);

  const CollectiveSpec& plan_;
  const uint32_t chunk_bytes_, peers_;
  std::vector<Link> links_;
  std::vector<Channel> channels_;
  std::vector<ibv_cq*> send_queues_, receive_queues_;
  ibv_wc completions_[kPollBatch];
  CollectiveResult result_;

  uint64_t iteration_ = 0, iteration_start_ns_ = 0, stage_end_ns_ = 0;
  // Whether any rank is known to want this iteration to be the stage's last. A peer can be one iteration
  // ahead, so there is one for even iterations and one for odd.
  bool is_last_[2] = {};
};

}  // namespace verbslab

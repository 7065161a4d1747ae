// One connection: it cuts what arrives into frames, and lets queue pairs take turns at what leaves.
#pragma once

#include <optional>
#include <vector>

#include "tcp/outbox.h"
#include "tcp/ring.h"
#include "tcp/sockets.h"
#include "tcp/wire.h"

namespace verbslab::tcp {

struct Link;

// Where a payload belongs (null for an empty one), or nothing if it is not wanted.
using Place = std::optional<uint8_t*>;

struct Peer {
  Endpoint endpoint;
  Secret secret{};
  Link* link = nullptr;           // the one that we dialled
  uint32_t busy_queue_pairs = 0;  // RC ones that wait for this peer
  bool unresponsive = false;
};

// The queue pairs, as the network sees them.
class Traffic {
 public:
  // Asked again whenever more of the payload arrives, since its queue pair or region may have gone.
  virtual Place admit(Link&, const Frame&) = 0;
  // An admitted frame has arrived in full.
  virtual void deliver(Link&, const Frame&) = 0;
  virtual void take_turn(Link&, uint32_t qp_number) = 0;
  // The link's peer owes an answer, and has given none for this long. kForever if the link has failed.
  virtual void on_silence(Link&, uint64_t silent_ns) = 0;

  static constexpr uint64_t kForever = UINT64_MAX;

 protected:
  ~Traffic() = default;
};

struct Link {
  static constexpr size_t kMaxBacklog = 2 << 20;

  Link(uint64_t id, Descriptor socket, Peer* dialled);

  // Reads the Hello of an accepted link, which stays a stranger until all of it has come.
  void receive_hello(const Secret& secret);
  // Reads a bounded amount, so that other links get their turn.
  void receive(Traffic& traffic, std::vector<uint8_t>& scratch);
  // Writes one batch.
  void transmit(Traffic& traffic);
  // A peer that does not read its replies is not read either.
  bool congested() const { return !dialled && outbox.copied_bytes() + turns.size() > kMaxBacklog; }

  const uint64_t id;  // never reused, so that it may outlive the link
  const Descriptor socket;
  Peer* const dialled;  // null if the link was accepted
  Endpoint remote;
  Outbox outbox;
  Ring<uint32_t> turns;           // numbers of the queue pairs with something to send
  std::vector<uint8_t> datagram;  // gathered here, since other links compete for the same receive
  bool stranger;
  bool broken;
  bool writable = true;  // false from when the socket fills until it has room

  // The network's bookkeeping.
  bool due = false;
  uint32_t watched_events = 0;
  bool heard_this_tick = false, spoke_this_tick = false, ever_heard = false;
  uint32_t silent_ticks = 0, excused_ticks = 0;

 private:
  size_t read_into(uint8_t* direct, size_t direct_bytes, uint8_t* scratch, size_t scratch_bytes);
  void parse(Traffic& traffic, const uint8_t* bytes, size_t size);
  uint8_t* payload_place(Traffic& traffic);

  Hello hello_{};
  Frame frame_{};
  size_t header_bytes_ = 0;  // how much of the Hello or the frame has come
  uint32_t landed_bytes_ = 0;
  bool wanted_ = false;
  bool expect_large_ = false;
};

}  // namespace verbslab::tcp

// A device's sockets: its listener, its peers, the links to and from them, and their deadlines.
#pragma once

#include <sys/epoll.h>

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "tcp/link.h"

namespace verbslab::tcp {

// Deadlines are counted in ticks and not read from a clock, so that time in which this process did not
// run is not held against a peer.
constexpr uint64_t kTickNs = 100'000'000;
// Peers are starved of CPU at times, and TCP is slow to retransmit.
constexpr uint64_t kLeastPatienceNs = 3'000'000'000;
constexpr uint64_t kHandshakeNs = 5'000'000'000;
constexpr size_t kMaxStrangers = 256;

// All but wait() and wake() need the adapter's lock.
class Network {
 public:
  Network(const std::string& address, Traffic& traffic);

  const Endpoint& endpoint() const { return listener_.endpoint(); }
  const Secret& secret() const { return secret_; }

  void add_peer(const Endpoint& endpoint, const Secret& secret);
  Peer* find_peer(const Endpoint& endpoint);
  Link* find_link(uint64_t id);
  // Dials if need be. A failure shows later, as Traffic::on_silence.
  Link& link_to(Peer& peer);

  // The link has something to send.
  void mark_due(Link& link);
  bool has_due_links() const { return !due_.empty(); }
  // Writes a batch on each link that is due, and closes the broken ones.
  void transmit();
  // Afterwards no link refers to registered memory.
  void stop_borrowing();

  int wait(epoll_event* events, int capacity, int timeout_ms);
  void wake();
  void handle(const epoll_event& event);
  void tick();

 private:
  Link& add_link(Descriptor socket, Peer* dialled);
  void accept_links();
  void receive(Link& link);
  void watch(Link& link);
  void close_link(Link& link);
  void tick_dialled(Link& link);
  void tick_accepted(Link& link);
  bool control(int operation, int fd, uint64_t id, uint32_t events);

  Traffic& traffic_;
  const Listener listener_;
  const Descriptor epoll_, wakeup_;
  Secret secret_;
  std::map<Endpoint, Peer> peers_;
  std::unordered_map<uint64_t, std::unique_ptr<Link>> links_;
  uint64_t next_link_id_;
  std::set<uint64_t> strangers_;  // the oldest first
  std::set<Link*> blocked_;       // their sockets are full
  Ring<Link*> due_;
  std::vector<uint8_t> scratch_;
  bool accepting_ = true;
};

}  // namespace verbslab::tcp

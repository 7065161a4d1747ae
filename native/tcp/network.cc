#include "tcp/network.h"

#include <sys/eventfd.h>
#include <sys/random.h>

namespace verbslab::tcp {
namespace {

constexpr uint64_t kListenerId = 1, kWakeupId = 2, kFirstLinkId = 3;
// For this long, requests from a peer excuse its missing replies: on a crowded path one connection can
// starve while the other moves.
constexpr uint64_t kLongestExcuseNs = 30'000'000'000;

}  // namespace

Network::Network(const std::string& address, Traffic& traffic)
    : traffic_(traffic),
      listener_(address),
      epoll_(checked(epoll_create1(EPOLL_CLOEXEC), "epoll_create1")),
      wakeup_(checked(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd")),
      next_link_id_(kFirstLinkId),
      scratch_(64 << 10) {
  checked(getentropy(secret_.data(), secret_.size()), "getentropy");
  // Edge-triggered, so that it need never be read.
  const bool watching = control(EPOLL_CTL_ADD, wakeup_.fd(), kWakeupId, EPOLLIN | EPOLLET) &&
                        control(EPOLL_CTL_ADD, listener_.fd(), kListenerId, EPOLLIN);
  checked(watching ? 0 : -1, "epoll_ctl");
}

bool Network::control(int operation, int fd, uint64_t id, uint32_t events) {
  epoll_event event{};
  event.events = events;
  event.data.u64 = id;
  return epoll_ctl(epoll_.fd(), operation, fd, &event) == 0;
}

void Network::add_peer(const Endpoint& endpoint, const Secret& secret) {
  Peer& peer = peers_[endpoint];
  peer.endpoint = endpoint;
  peer.secret = secret;
}

Peer* Network::find_peer(const Endpoint& endpoint) {
  const auto found = peers_.find(endpoint);
  return found == peers_.end() ? nullptr : &found->second;
}

Link* Network::find_link(uint64_t id) {
  const auto found = links_.find(id);
  return found == links_.end() ? nullptr : found->second.get();
}

Link& Network::add_link(Descriptor socket, Peer* dialled) {
  const uint64_t id = next_link_id_++;
  Link& link = *links_.emplace(id, std::make_unique<Link>(id, std::move(socket), dialled)).first->second;
  link.watched_events = EPOLLIN;
  if (!control(EPOLL_CTL_ADD, link.socket.fd(), id, EPOLLIN)) link.broken = true;
  return link;
}

Link& Network::link_to(Peer& peer) {
  if (!peer.link) {
    peer.link = &add_link(listener_.dial(peer.endpoint), &peer);
    peer.link->outbox.add(Hello{Hello::kMagic, Hello::kVersion, endpoint().lid, endpoint().gid, peer.secret});
    mark_due(*peer.link);
  }
  return *peer.link;
}

void Network::accept_links() {
  for (int turn = 0; turn < 64; turn++) {
    Descriptor socket = listener_.accept();
    if (socket.fd() < 0) {
      // With no descriptor to spare, the listener would stay readable and the thread would spin.
      if (errno != EAGAIN) accepting_ = !control(EPOLL_CTL_MOD, listener_.fd(), kListenerId, 0);
      return;
    }
    Link& link = add_link(std::move(socket), nullptr);
    strangers_.insert(link.id);
    receive(link);
    if (strangers_.size() > kMaxStrangers) {
      Link& oldest = *find_link(*strangers_.begin());
      strangers_.erase(oldest.id);
      oldest.broken = true;
      mark_due(oldest);
    }
  }
}

void Network::receive(Link& link) {
  if (link.stranger && !link.broken) {
    link.receive_hello(secret_);
    if (!link.stranger) strangers_.erase(link.id);
  }
  if (!link.stranger) link.receive(traffic_, scratch_);
  if (link.broken || link.congested()) mark_due(link);
}

int Network::wait(epoll_event* events, int capacity, int timeout_ms) {
  const int count = epoll_wait(epoll_.fd(), events, capacity, timeout_ms);
  return count < 0 && errno == EINTR ? 0 : checked(count, "epoll_wait");
}

void Network::wake() { eventfd_write(wakeup_.fd(), 1); }

void Network::handle(const epoll_event& event) {
  if (event.data.u64 == kListenerId) return accept_links();
  Link* link = find_link(event.data.u64);
  if (!link) return;
  if (event.events != EPOLLOUT) receive(*link);
  if (event.events != EPOLLIN) {
    link->writable = true;
    mark_due(*link);
  }
}

void Network::mark_due(Link& link) {
  if (link.due) return;
  due_.push(&link);
  link.due = true;
}

void Network::transmit() {
  for (uint32_t left = due_.size(); left > 0; left--) {
    Link& link = *due_.pop();
    if (!link.broken && link.writable) link.transmit(traffic_);
    if (!link.broken) watch(link);
    if (link.broken) {
      close_link(link);
      continue;
    }
    link.due = false;
    if (link.writable && !link.turns.empty()) mark_due(link);
  }
}

void Network::watch(Link& link) {
  const uint32_t events =
      (link.congested() ? 0 : uint32_t{EPOLLIN}) | (link.writable ? 0 : uint32_t{EPOLLOUT});
  if (events == link.watched_events) return;
  link.watched_events = events;
  if (!control(EPOLL_CTL_MOD, link.socket.fd(), link.id, events)) link.broken = true;
  if (link.writable) {
    blocked_.erase(&link);
  } else {
    blocked_.insert(&link);
  }
}

void Network::close_link(Link& link) {
  blocked_.erase(&link);
  strangers_.erase(link.id);
  if (link.dialled) {
    link.dialled->unresponsive = true;
    traffic_.on_silence(link, Traffic::kForever);
    link.dialled->unresponsive = false;
    link.dialled->link = nullptr;
  }
  // Closing is not enough while a child process that is starting shares the descriptor.
  control(EPOLL_CTL_DEL, link.socket.fd(), link.id, 0);
  links_.erase(uint64_t{link.id});
}

void Network::stop_borrowing() {
  for (Link* link : blocked_) link->outbox.stop_borrowing();
}

void Network::tick() {
  if (!accepting_) accepting_ = control(EPOLL_CTL_MOD, listener_.fd(), kListenerId, EPOLLIN);
  for (auto& [id, link] : links_) {
    if (!link->dialled) tick_accepted(*link);
  }
  for (auto& [endpoint, peer] : peers_) {
    if (peer.link) tick_dialled(*peer.link);
  }
}

void Network::tick_accepted(Link& link) {
  if (link.stranger && ++link.silent_ticks * kTickNs > kHandshakeNs) {
    link.broken = true;
    mark_due(link);
  }
  if (link.heard_this_tick) {
    if (!link.spoke_this_tick && link.outbox.empty()) {
      link.outbox.add(Frame{}.reply(Kind::kAlive));
      mark_due(link);
    }
    const Peer* peer = find_peer(link.remote);
    Link* ours = peer ? peer->link : nullptr;
    if (ours && ours->ever_heard && ours->silent_ticks * kTickNs < kLongestExcuseNs) {
      ours->excused_ticks = ours->silent_ticks;
    }
  }
  link.heard_this_tick = link.spoke_this_tick = false;
}

void Network::tick_dialled(Link& link) {
  Peer& peer = *link.dialled;
  const bool waiting = peer.busy_queue_pairs > 0 || !link.outbox.empty();
  if (std::exchange(link.heard_this_tick, false) || !waiting) {
    link.silent_ticks = link.excused_ticks = 0;
    peer.unresponsive = false;
    return;
  }
  const uint64_t silent_ns = (link.silent_ticks++ - link.excused_ticks) * kTickNs;
  peer.unresponsive = silent_ns >= kLeastPatienceNs;
  if (peer.unresponsive) traffic_.on_silence(link, silent_ns);
}

}  // namespace verbslab::tcp

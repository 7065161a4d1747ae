#include "tcp/adapter.h"

#include <pthread.h>

#include <algorithm>
#include <chrono>
#include <cstring>

namespace verbslab::tcp {
namespace {

// With fewer requests in flight than this, latency matters and the posting thread writes to the socket.
// With more, the progress thread gathers many of them into one system call.
constexpr uint32_t kBusyRequests = 4;

uint64_t now_ns() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

}  // namespace

Adapter::Adapter(const std::string& address) : ibv_context{}, network(address, *this) {
  std::strcpy(identity_.name, "tcp");
  identity_.node_type = IBV_NODE_CA;
  device = &identity_;
  cmd_fd = -1;
  async_fd = async_events.fd();
  num_comp_vectors = 1;
  progress_thread_ = std::thread([this] { run_progress_thread(); });
}

Adapter::~Adapter() {
  closing_ = true;
  network.wake();
  progress_thread_.join();
}

// A busy progress thread would otherwise take the lock again before a waiter had woken.
std::unique_lock<std::mutex> Adapter::lock_in_turn() {
  const std::lock_guard turn(turnstile_);
  return std::unique_lock(mutex_);
}

QueuePair* Adapter::find_queue_pair(uint32_t number) {
  const auto found = queue_pairs_.find(number);
  return found == queue_pairs_.end() ? nullptr : found->second.get();
}

QueuePair* Adapter::add_queue_pair(ibv_pd* domain, const ibv_qp_init_attr& init) {
  if (queue_pairs_.size() == kMaxQueuePairs) throw std::bad_alloc();
  // InfiniBand keeps 0 and 1 for management.
  do last_qp_number_ = std::max(2u, (last_qp_number_ + 1) & k24Bits);
  while (queue_pairs_.count(last_qp_number_));
  auto qp = std::make_unique<QueuePair>(*this, domain, init, last_qp_number_);
  return queue_pairs_.emplace(last_qp_number_, std::move(qp)).first->second.get();
}

void Adapter::remove_queue_pair(QueuePair& qp) {
  qp.reset();
  queue_pairs_.erase(uint32_t{qp.qp_num});
}

Peer* Adapter::peer_at(const ibv_ah_attr& address) {
  if (!address.is_global || address.port_num != 1 || address.grh.sgid_index != 0) return nullptr;
  return network.find_peer(Endpoint::of(address.grh.dgid, address.dlid));
}

void Adapter::complete(ibv_cq* queue, Completion completion, bool solicited) {
  if (!static_cast<CompletionQueue*>(queue)->push(std::move(completion), solicited)) {
    ibv_async_event event{};
    event.event_type = IBV_EVENT_CQ_ERR;
    event.element.cq = queue;
    async_events.push(event);
  }
  wake_soon(queue);
}

void Adapter::wake_soon(ibv_cq* cq) {
  auto* queue = static_cast<CompletionQueue*>(cq);
  if (queue->wakeup && !std::exchange(queue->wake_due, true)) to_wake_.push_back(queue);
}

void Adapter::wake_sleepers() {
  const Wakeup* last = nullptr;
  for (CompletionQueue* queue : to_wake_) {
    queue->wake_due = false;
    if (std::exchange(last, queue->wakeup) != queue->wakeup) queue->wakeup->wake();
  }
  to_wake_.clear();
}

void Adapter::raise(ibv_event_type type, ibv_qp* qp) {
  ibv_async_event event{};
  event.event_type = type;
  event.element.qp = qp;
  async_events.push(event);
}

void Adapter::resume_later(uint32_t qp_number, uint32_t attempt, uint64_t pause_ns) {
  resumptions_.push({now_ns() + pause_ns, qp_number, attempt});
}

Place Adapter::admit(Link& link, const Frame& frame) {
  if (frame.kind == Kind::kDatagram) {
    link.datagram.resize(kMtuBytes);
    return link.datagram.data();
  }
  QueuePair* qp = find_queue_pair(frame.destination_qp);
  if (qp && qp->connected_to(link, frame)) {
    return frame.is_request() ? qp->responder.admit(link, frame) : qp->requester.admit(frame);
  }
  if (frame.is_request()) {
    link.outbox.add(frame.reply(Kind::kRefused));
    network.mark_due(link);
  }
  return std::nullopt;
}

void Adapter::deliver(Link& link, const Frame& frame) {
  QueuePair* qp = find_queue_pair(frame.destination_qp);
  if (frame.kind == Kind::kDatagram) {
    if (qp && qp->qp_type == IBV_QPT_UD) qp->responder.deliver_datagram(link, frame);
  } else if (frame.is_request()) {
    qp->responder.deliver(link, frame);
  } else {
    qp->requester.deliver(frame);
  }
}

void Adapter::take_turn(Link& link, uint32_t qp_number) {
  QueuePair* qp = find_queue_pair(qp_number);
  if (qp) link.dialled ? qp->requester.take_turn(link) : qp->responder.take_turn(link);
}

void Adapter::on_silence(Link& link, uint64_t silent_ns) {
  if (link.dialled->busy_queue_pairs > 0) {
    for (auto& [number, qp] : queue_pairs_) {
      if (qp->peer == link.dialled) qp->requester.on_silence(silent_ns);
    }
  }
  // UD queue pairs must not wait for this peer.
  for (uint32_t left = link.turns.size(); left > 0; left--) {
    const uint32_t number = link.turns.pop();
    QueuePair* qp = find_queue_pair(number);
    qp && qp->qp_type == IBV_QPT_UD ? qp->requester.take_turn(link) : link.turns.push(number);
  }
}

void Adapter::take_submissions() {
  {
    const std::lock_guard lock(submissions_mutex_);
    submissions_.swap(taken_submissions_);
  }
  for (Submission& submission : taken_submissions_)
    submission.qp->requester.enqueue(std::move(submission.request));
  taken_submissions_.clear();
  // A set-up call that follows may destroy a queue that is waiting for its wake-up.
  wake_sleepers();
}

void Adapter::send_and_wake() {
  network.transmit();
  wake_sleepers();
}

void Adapter::finish_outside_progress_thread() {
  send_and_wake();
  if (network.has_due_links()) wake_progress_thread();
}

void Adapter::dispatch() {
  if (requests_in_flight.load(std::memory_order_relaxed) >= kBusyRequests) return wake_progress_thread();
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return wake_progress_thread();
  take_submissions();
  finish_outside_progress_thread();
}

void Adapter::wake_progress_thread() {
  work_left_ = true;
  if (asleep_ && asleep_.exchange(false)) network.wake();
}

// Returns how many milliseconds may pass before it is called again.
int Adapter::progress(const epoll_event* events, int count) {
  const auto lock = lock_in_turn();
  for (int i = 0; i < count; i++) {
    network.handle(events[i]);
    wake_sleepers();
  }
  const uint64_t now = now_ns();
  for (; !resumptions_.empty() && resumptions_.top().due_ns <= now; resumptions_.pop()) {
    if (QueuePair* qp = find_queue_pair(resumptions_.top().qp_number))
      qp->requester.resume(resumptions_.top().attempt);
  }
  if (now >= next_tick_ns_) {
    next_tick_ns_ = now + kTickNs;
    network.tick();
  }
  work_left_ = false;
  take_submissions();
  send_and_wake();
  if (network.has_due_links()) return 0;
  const uint64_t due_ns =
      resumptions_.empty() ? next_tick_ns_ : std::min(next_tick_ns_, resumptions_.top().due_ns);
  return static_cast<int>((due_ns - now + 999'999) / 1'000'000);
}

void Adapter::run_progress_thread() {
  pthread_setname_np(pthread_self(), "tcp-device");
  try {
    epoll_event events[64];
    for (int count = 0; !closing_;) {
      const int timeout_ms = progress(events, count);
      asleep_ = timeout_ms > 0;
      count = network.wait(events, std::size(events), work_left_ ? 0 : timeout_ms);
      asleep_ = false;
    }
  } catch (const std::exception&) {
    raise(IBV_EVENT_DEVICE_FATAL, nullptr);
  }
}

}  // namespace verbslab::tcp

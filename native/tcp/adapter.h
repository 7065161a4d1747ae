// One opened device, and the progress thread that plays its adapter.
//
// One lock covers the sockets, the queue pairs and the regions, so that none can vanish under a transfer.
// Polling and posting do not wait for it: sends go by way of a list that its holder empties.
#pragma once

#include <queue>
#include <thread>

#include "tcp/memory.h"
#include "tcp/network.h"
#include "tcp/queue_pair.h"

namespace verbslab::tcp {

struct Submission {
  QueuePair* qp;
  SendRequest request;
};

class Adapter final : public ibv_context, private Traffic {
 public:
  explicit Adapter(const std::string& address);
  ~Adapter();

  // Runs `action` under the lock, after all that has been posted and before anything that it leads to.
  template <typename Action>
  void exclusively(Action action) {
    const auto lock = lock_in_turn();
    take_submissions();
    action();
    finish_outside_progress_thread();
  }

  // Lets `append` add to the submissions, and sees that they are sent.
  template <typename Append>
  void submit(Append append) {
    std::unique_lock lock(submissions_mutex_);
    append(submissions_);
    lock.unlock();
    dispatch();
  }

  // The rest need the lock.

  QueuePair* add_queue_pair(ibv_pd* domain, const ibv_qp_init_attr& init);
  void remove_queue_pair(QueuePair& qp);
  // Null if the address is not valid, or names no known peer.
  Peer* peer_at(const ibv_ah_attr& address);

  void complete(ibv_cq* queue, Completion completion, bool solicited);
  // Wakes its thread once the work in hand is done, so that a sleeper wakes once for many completions.
  void wake_soon(ibv_cq* queue);
  void raise(ibv_event_type type, ibv_qp* qp);
  void resume_later(uint32_t qp_number, uint32_t attempt, uint64_t pause_ns);

  Network network;
  Regions regions;
  // Domains, queues, channels and address handles: whatever is left goes with the device.
  std::unordered_map<const void*, std::shared_ptr<void>> objects;
  // These two are also used without the lock.
  EventQueue<ibv_async_event> async_events;
  std::atomic<uint32_t> requests_in_flight{0};

 private:
  struct Resumption {
    uint64_t due_ns;
    uint32_t qp_number, attempt;
    bool operator<(const Resumption& other) const { return due_ns > other.due_ns; }
  };

  Place admit(Link& link, const Frame& frame) override;
  void deliver(Link& link, const Frame& frame) override;
  void take_turn(Link& link, uint32_t qp_number) override;
  void on_silence(Link& link, uint64_t silent_ns) override;

  std::unique_lock<std::mutex> lock_in_turn();
  QueuePair* find_queue_pair(uint32_t number);
  void dispatch();
  void take_submissions();
  void wake_sleepers();
  void send_and_wake();
  void finish_outside_progress_thread();
  void wake_progress_thread();
  void run_progress_thread();
  int progress(const epoll_event* events, int count);

  ibv_device identity_{};
  std::mutex mutex_, turnstile_;
  std::unordered_map<uint32_t, std::unique_ptr<QueuePair>> queue_pairs_;
  uint32_t last_qp_number_ = 1;
  std::vector<CompletionQueue*> to_wake_;
  std::priority_queue<Resumption> resumptions_;
  uint64_t next_tick_ns_ = 0;

  std::mutex submissions_mutex_;
  std::vector<Submission> submissions_, taken_submissions_;
  // Whoever leaves work sets the first, and then wakes the thread if it has set the second.
  std::atomic<bool> work_left_{false}, asleep_{false};
  std::atomic<bool> closing_{false};
  std::thread progress_thread_;
};

}  // namespace verbslab::tcp

// One pattern on one follower: its threads, from the wait for the start until the agent stops them.
#pragma once

#include <atomic>
#include <memory>
#include <thread>
#include <vector>

#include "engine/receiver.h"
#include "engine/sender.h"
#include "engine/spec.h"

namespace verbslab {

class Engine {
 public:
  // Fills the buffers, posts the receives and starts the threads, which then wait for start().
  explicit Engine(EngineSpec spec);
  ~Engine() { stop(); }

  // 0 for a target of only WRITEs and READs, which has nothing to do. The poller comes first.
  size_t thread_count() const { return threads_.size(); }
  // Returns an errno.
  int pin(size_t thread, const std::vector<int>& cores);
  void start(uint64_t start_ns);
  // Waits for the threads to end.
  void stop();

  // Null where this follower only receives.
  Sender* sender() const { return sender_.get(); }
  const Receiver& receiver() const { return receiver_; }
  const StopFlag& stop_flag() const { return stop_flag_; }
  size_t qp_count() const { return spec_.qps.size(); }
  const QpSpec& qp(size_t index) const { return spec_.qps[index]; }
  // How long after the start instant the first post was possible.
  uint64_t late_start_ns() const { return late_start_ns_.load(); }
  // Makes a sleeping thread look at its bursts again.
  void wake() { poster_wakeup_.wake(), wakeup_.wake(); }

 private:
  template <typename Work>
  void spawn(Work work);
  template <typename Loop>
  void launch(std::unique_ptr<Loop> loop);
  template <typename Loop>
  void run_poller(Loop& loop);
  template <typename Loop>
  void run_poster(Loop& loop);
  void receive_until_stopped();
  // Until the agent names the instant, and until it comes.
  void wait_for_start_instant(Wakeup& wakeup);
  bool wait_for_start();
  bool device_wakes() const { return spec_.verbs->attach_wakeup != nullptr; }
  bool shares_cores() const { return spec_.share_cores && clock::state.source != clock::Source::kTest; }

  const EngineSpec spec_;
  StopFlag stop_flag_;
  Wakeup wakeup_, poster_wakeup_;
  Receiver receiver_;
  std::unique_ptr<Sender> sender_;
  std::atomic<uint64_t> start_ns_{clock::kNever};
  std::atomic<uint64_t> late_start_ns_{0};
  std::vector<std::thread> threads_;
};

}  // namespace verbslab

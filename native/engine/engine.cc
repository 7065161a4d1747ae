#include "engine/engine.h"

#include <pthread.h>
#include <sys/prctl.h>

#include "engine/collective.h"
#include "engine/cores.h"
#include "engine/general_sender.h"
#include "engine/idler.h"
#include "engine/ping_pong.h"
#include "engine/stream_sender.h"

namespace verbslab {
namespace {

// A spinning thread reads the clock only now and then, so as to see a completion the moment it comes.
constexpr size_t kSpinsPerClockRead = 64;

}  // namespace

Engine::Engine(EngineSpec spec) : spec_(std::move(spec)), receiver_(spec_, stop_flag_) {
  bool initiates = false;
  for (const QpSpec& qp : spec_.qps) {
    initiates |= qp.initiates;
    validation::fill_buffers(qp);
    if (!device_wakes()) continue;
    spec_.verbs->attach_wakeup(qp.ibv->send_cq, &wakeup_);
    spec_.verbs->attach_wakeup(qp.ibv->recv_cq, &wakeup_);
  }
  receiver_.post_all();

  const bool elaborate =
      spec_.populate || spec_.validate || spec_.trace_count != 0 || spec_.pace == Pace::kBursts;
  try {
    if (!initiates) {
      if (receiver_.has_qps()) spawn([this] { receive_until_stopped(); });
    } else if (spec_.loop == Loop::kCollective) {
      launch(std::make_unique<Collective>(spec_, stop_flag_));
    } else if (spec_.loop == Loop::kStream) {
      launch(std::make_unique<StreamSender>(spec_, stop_flag_));
    } else if (spec_.loop != Loop::kGeneral) {
      launch(std::make_unique<PingPong>(spec_, stop_flag_, receiver_));
    } else if (spec_.separate_poster) {
      launch(std::make_unique<GeneralSender<Variant::kSplit>>(spec_, stop_flag_));
    } else if (elaborate) {
      launch(std::make_unique<GeneralSender<Variant::kElaborate>>(spec_, stop_flag_));
    } else if (spec_.batch == 1 && spec_.kinds.size() == 1) {
      launch(std::make_unique<GeneralSender<Variant::kSingles>>(spec_, stop_flag_));
    } else {
      launch(std::make_unique<GeneralSender<Variant::kPlain>>(spec_, stop_flag_));
    }
  } catch (...) {
    stop();
    throw;
  }
}

template <typename Work>
void Engine::spawn(Work work) {
  threads_.emplace_back([this, work, polls = threads_.empty()] {
    pthread_setname_np(pthread_self(), "verbslab-engine");
    // By default the kernel may stretch any sleep by 50 microseconds.
    prctl(PR_SET_TIMERSLACK, 1);
    try {
      work();
    } catch (const GpuError& error) {
      stop_flag_.fail({Failure::Cause::kGpuCopy, 0, error.code});
      if (polls && sender_) sender_->abandon();
    }
  });
}

template <typename Loop>
void Engine::launch(std::unique_ptr<Loop> owned) {
  Loop* const loop = owned.get();
  sender_ = std::move(owned);
  spawn([this, loop] { run_poller(*loop); });
  if constexpr (std::is_same_v<Loop, GeneralSender<Variant::kSplit>>)
    spawn([this, loop] { run_poster(*loop); });
}

int Engine::pin(size_t thread, const std::vector<int>& cores) {
  const CoreSet wanted(cores);
  return pthread_setaffinity_np(threads_.at(thread).native_handle(), sizeof wanted.sets, wanted.sets);
}

void Engine::start(uint64_t start_ns) {
  start_ns_.store(start_ns);
  wake();
}

void Engine::stop() {
  stop_flag_.set();
  wake();
  for (std::thread& thread : threads_) {
    if (thread.joinable()) thread.join();
  }
}

void Engine::wait_for_start_instant(Wakeup& wakeup) {
  for (uint32_t seen = wakeup.count(); start_ns_.load() == clock::kNever && !stop_flag_.is_set();
       seen = wakeup.count()) {
    wakeup.wait(seen, clock::kSecond);
  }
}

// Receives go on meanwhile, since a peer's clock may be ahead of ours.
bool Engine::wait_for_start() {
  constexpr uint64_t kSpinBeforeStartNs = 2 * clock::kMillisecond;
  const bool receives = receiver_.has_qps() && spec_.loop != Loop::kPing;
  Idler idler(wakeup_, device_wakes(), true);
  while (!stop_flag_.is_set()) {
    idler.listen();
    const uint64_t start_ns = start_ns_.load();
    const uint64_t now_ns = clock::now();
    if (now_ns >= start_ns) {
      if (clock::state.source == clock::Source::kTest) clock::enter_test_time(start_ns);
      late_start_ns_.store(clock::now() - start_ns);
      return true;
    }
    const bool received = receives && receiver_.sweep();
    const uint64_t wake_ns = shares_cores() ? start_ns : clock::elapsed(kSpinBeforeStartNs, start_ns);
    if (!received) idler.rest(now_ns, wake_ns, receives && start_ns != clock::kNever);
  }
  return false;
}

template <typename Loop>
void Engine::run_poller(Loop& loop) {
  constexpr bool kPingPong = std::is_same_v<Loop, PingPong>;
  constexpr bool kSplit = std::is_same_v<Loop, GeneralSender<Variant::kSplit>>;
  // A ping-pong's target has no timeline. It answers whatever comes.
  const bool answers = kPingPong && spec_.loop == verbslab::Loop::kPong;
  const bool receives = !kPingPong && receiver_.has_qps();
  Idler idler(wakeup_, device_wakes(), shares_cores());
  const size_t patience = idler.spins() && !spec_.channel ? kSpinsPerClockRead : receiver_.turns_per_sweep();

  if (answers) {
    wait_for_start_instant(wakeup_);
  } else if (wait_for_start()) {
    loop.begin(start_ns_.load());
    if constexpr (kSplit) poster_wakeup_.wake();
  }
  for (size_t idle_turns = 0; !stop_flag_.is_set() && !loop.finished();) {
    if (idle_turns == 0) idler.listen();
    bool busy = false;
    if constexpr (!kSplit) busy = loop.post();
    busy |= loop.poll();
    if (!answers) busy |= loop.steer();
    if (receives) busy |= receiver_.poll();
    if (busy) {
      if (kSplit && !idler.spins()) poster_wakeup_.wake();
      idle_turns = 0;
      continue;
    }
    if (++idle_turns < patience) continue;

    idle_turns = 0;
    const uint64_t now_ns = clock::now();
    const uint64_t boundary_ns = loop.recorder.boundary_ns();
    loop.notice_time(now_ns);
    if constexpr (kPingPong) {
      if (loop.wait_for_event()) continue;
    }
    if (idler.spins() || now_ns >= boundary_ns) continue;
    const uint64_t wake_ns = std::min(boundary_ns, kSplit ? clock::kNever : loop.next_due_ns());
    idler.rest(now_ns, wake_ns, kPingPong || kSplit || receives || loop.outstanding() != 0);
  }
  // A flushed receive is a symptom. The send queue may hold the cause.
  if (const auto failure = stop_flag_.report().failure;
      failure && failure->cause == Failure::Cause::kReceiveCompletion) {
    loop.poll();
  }
  if (answers) {
    while (!stop_flag_.report().failure && loop.outstanding() != 0 && loop.poll()) continue;
  }
  loop.abandon();
  if (receives) receive_until_stopped();
}

template <typename Loop>
void Engine::run_poster(Loop& loop) {
  wait_for_start_instant(poster_wakeup_);
  Idler idler(poster_wakeup_, true, true);
  const bool spins = !device_wakes() && !shares_cores();
  while (!stop_flag_.is_set() && !loop.posting_is_over()) {
    idler.listen();
    if (loop.post() || spins) continue;
    // The poller steers by what this thread has stopped doing.
    wakeup_.wake();
    const uint64_t now_ns = clock::now();
    idler.rest(now_ns, std::min(loop.next_due_ns(), now_ns + clock::kMillisecond), false);
  }
  wakeup_.wake();
}

void Engine::receive_until_stopped() {
  wait_for_start_instant(wakeup_);
  Idler idler(wakeup_, device_wakes(), spec_.share_cores);
  while (!stop_flag_.is_set()) {
    idler.listen();
    if (!receiver_.sweep() && !idler.spins()) idler.rest(0, clock::kNever, true);
  }
  // What has arrived is still counted and checked. In an aborted run more may keep coming.
  const uint64_t until_ns = clock::now() + 500 * clock::kMillisecond;
  while (!stop_flag_.report().failure && receiver_.sweep() && clock::now() < until_ns) continue;
}

}  // namespace verbslab

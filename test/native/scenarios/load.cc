// The tcp device as the engine uses it: many threads, many queue pairs, and wake-ups.
#include <sys/mman.h>

#include <atomic>
#include <cstring>
#include <thread>

#include "rig.h"

namespace verbslab::test {
namespace {

// Sleeps until the condition holds. False if only the deadline woke it.
bool sleep_until(Wakeup& wakeup, const std::function<bool()>& condition) {
  for (uint32_t seen = wakeup.count(); !condition(); seen = wakeup.count()) {
    wakeup.wait(seen, kPatienceMs * 1'000'000ull);
    if (wakeup.count() == seen) return false;
  }
  return true;
}

// Each QP has a thread that posts, one that polls and one that receives. Receives are few, so that
// senders often find the receiver not ready.
void share_between_threads(Rig& rig, End& a, End& b) {
  constexpr uint32_t kQps = 6, kMessages = 1000, kSlots = 4;
  static Wakeup wakeups[kQps][2];
  b.attributes.min_rnr_timer = 1;
  rig.create();
  std::atomic<uint32_t> completed{0}, received{0};
  std::vector<std::thread> threads;
  for (uint32_t index = 0; index < kQps; index++) {
    ibv_cq* sent = a.init.send_cq = a.verbs->create_cq(a.context, 15, nullptr, nullptr, 0);
    ibv_cq* arrived = b.init.recv_cq = b.verbs->create_cq(b.context, kSlots, nullptr, nullptr, 0);
    a.verbs->attach_wakeup(sent, &wakeups[index][0]);
    b.verbs->attach_wakeup(arrived, &wakeups[index][1]);
    rig.connect_another();
    ibv_qp *sender = a.qp, *receiver = b.qp;
    Request send = a.request(IBV_WR_SEND, sizeof(uint32_t)).flagged(IBV_SEND_SIGNALED | IBV_SEND_INLINE);

    threads.emplace_back([=]() mutable {
      ibv_send_wr* refused;
      for (uint32_t number = 0; number < kMessages; number++) {
        send.local.addr = reinterpret_cast<uintptr_t>(&number);
        send.wr.wr_id = number;
        if (!within_ms(kPatienceMs, [&] { return ibv_post_send(sender, send.linked(), &refused) == 0; }))
          return;
      }
    });
    threads.emplace_back([=, &completed] {
      ibv_wc wc;
      for (uint32_t number = 0; number < kMessages; number++) {
        if (!sleep_until(wakeups[index][0], [&] { return ibv_poll_cq(sent, 1, &wc) == 1; })) return;
        completed += wc.status == IBV_WC_SUCCESS && wc.wr_id == number;
      }
    });
    threads.emplace_back([=, &b, &received] {
      auto* slots = reinterpret_cast<uint32_t*>(b.memory()) + index * kSlots;
      const auto offer = [&](uint32_t slot) {
        ibv_sge local{reinterpret_cast<uintptr_t>(slots + slot), sizeof *slots, b.mr->lkey};
        ibv_recv_wr wr{slot, nullptr, &local, 1}, *refused;
        ibv_post_recv(receiver, &wr, &refused);
      };
      for (uint32_t slot = 0; slot < kSlots; slot++) offer(slot);
      ibv_wc wc;
      for (uint32_t number = 0; number < kMessages; number++) {
        if (!sleep_until(wakeups[index][1], [&] { return ibv_poll_cq(arrived, 1, &wc) == 1; })) return;
        received += wc.status == IBV_WC_SUCCESS && slots[wc.wr_id] == number;
        offer(wc.wr_id);
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  note(std::to_string(completed) + " completed");
  note(std::to_string(received) + " received");
}

void watch_last_byte(Rig& rig, End& a, End& b) {
  constexpr uint32_t kBytes = 300'000;
  static Wakeup wakeup;
  a.memory_bytes = b.memory_bytes = kBytes;
  rig.connect();
  b.verbs->attach_wakeup(b.recv_cq, &wakeup);
  std::memset(b.memory(), 0, kBytes);
  int whole = 0;
  for (uint8_t round = 1; round <= 50; round++) {
    std::memset(a.memory(), round, kBytes);
    a.post(IBV_WR_RDMA_WRITE, kBytes);
    const auto landed = [&] { return __atomic_load_n(b.memory() + kBytes - 1, __ATOMIC_ACQUIRE) == round; };
    if (!sleep_until(wakeup, landed)) break;
    whole += std::memcmp(a.memory(), b.memory(), kBytes) == 0;
    ibv_wc wc;
    within_ms(kPatienceMs, [&] { return ibv_poll_cq(a.send_cq, 1, &wc) == 1; });
  }
  note(std::to_string(whole) + " whole");
}

void use_many_queue_pairs(Rig& rig, End& a, End& b) {
  constexpr int kPairs = 10'000;
  a.cq_depth = kPairs;
  a.init.cap.max_send_wr = b.init.cap.max_recv_wr = 16384;
  rig.create();
  for (int i = 0; i < kPairs; i++) {
    rig.connect_another();
    a.post(IBV_WR_RDMA_WRITE, 64);
  }
  int written = 0;
  within_ms(kPatienceMs, [&] {
    for (ibv_wc wc; ibv_poll_cq(a.send_cq, 1, &wc) == 1;) written += wc.status == IBV_WC_SUCCESS;
    return written == kPairs;
  });
  note(std::to_string(written) + " written");
}

// Memory that reads as zeros and costs nothing, for a message of any size.
Request huge_write(End& from, uint32_t bytes) {
  const auto region_of = [&](End& end) {
    void* pages =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return end.verbs->reg_mr(end.pd, pages, bytes, kAllAccess);
  };
  const ibv_mr *source = region_of(from), *target = region_of(*from.peer);
  Request write = from.request(IBV_WR_RDMA_WRITE, bytes);
  write.local = {reinterpret_cast<uintptr_t>(source->addr), bytes, source->lkey};
  write.wr.wr.rdma = {reinterpret_cast<uintptr_t>(target->addr), target->rkey};
  return write;
}

}  // namespace

Scenarios load_scenarios() {
  return {
      {"threads post, poll and receive at once, and nothing is lost or reordered",
       "6000 completed, 6000 received", share_between_threads},
      {"a WRITE wakes a sleeper, and its last byte lands last", "50 whole", watch_last_byte},
      {"ten thousand queue pairs share a socket", "10000 written", use_many_queue_pairs},
      {"a small message overtakes 1 GiB on another queue pair", "WRITE #2",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post(huge_write(a, 1 << 30));
         rig.connect_another();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       }},
      {"a message over 1 GiB is refused", "LOC_LEN_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post(huge_write(a, (1 << 30) + 1));
         a.await_send();
       }},
      {"a READ fails if its responder is destroyed half way", "RETRY_EXC_ERR #1",
       [](Rig& rig, End& a, End& b) {
         a.attributes.timeout = 10;
         rig.connect();
         Request read = huge_write(a, 1 << 30);
         read.wr.opcode = IBV_WR_RDMA_READ;
         a.post(read);
         usleep(10'000);
         b.verbs->destroy_qp(b.qp);
         a.await_send();
       }},
      {"an overrun completion queue gives what it holds, and then fails", "CQ_ERR, WRITE #1, poll failed",
       [](Rig& rig, End& a, End&) {
         a.cq_depth = 1;
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_async_event();
         a.await_send();
         a.await_send();
       }},
  };
}

}  // namespace verbslab::test

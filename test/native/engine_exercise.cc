// Runs each of the engine's loops against itself on the tcp device, for the sanitizers to watch.
// Prints a line for each case: its name, and what the two ends counted.
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

#include "engine/engine.h"
#include "tcp/device.h"

namespace {

using namespace verbslab;

constexpr uint32_t kDepth = 8, kStride = 256, kArea = (kDepth + 1) * kStride, kOperations = 300;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "failed: %s\n", what);
  std::_Exit(1);
}

class Bench {
 public:
  Bench()
      : device_(tcp::open("127.0.0.1")), verbs_(*device_.verbs), domain_(verbs_.alloc_pd(device_.context)) {
    ibv_port_attr port;
    verbs_.query_port(device_.context, 1, &port);
    verbs_.query_gid(device_.context, 1, 0, &route_.grh.dgid);
    route_.dlid = port.lid;
    route_.is_global = route_.port_num = 1;
    route_.grh.hop_limit = 64;
    tcp::add_peer(device_.context, route_.grh.dgid, port.lid, tcp::secret_of(device_.context));
  }

  // After the engines have stopped, and before they are destroyed: the device points to their Wakeups.
  void close() {
    for (ibv_qp* qp : queue_pairs_) verbs_.destroy_qp(qp);
    for (ibv_cq* queue : queues_) verbs_.destroy_cq(queue);
    for (ibv_mr* region : regions_) verbs_.dereg_mr(region);
    verbs_.dealloc_pd(domain_);
    verbs_.close_device(device_.context);
  }

  void connect(EngineSpec& left, EngineSpec& right, bool right_initiates) {
    left.verbs = right.verbs = &verbs_;
    QpSpec a = make_qp(true), b = make_qp(right_initiates);
    join(a, b);
    join(b, a);
    left.qps.push_back(a);
    right.qps.push_back(b);
  }

 private:
  ibv_cq* make_queue() {
    return queues_.emplace_back(verbs_.create_cq(device_.context, 4 * kDepth, nullptr, nullptr, 0));
  }

  QpSpec make_qp(bool initiates) {
    // On the heap, so that the address sanitizer knows where it ends.
    uint8_t* const memory = buffers_.emplace_back(5 * kArea).data();
    const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
    const ibv_mr* const region = regions_.emplace_back(verbs_.reg_mr(domain_, memory, 5 * kArea, access));
    ibv_qp_init_attr attributes{
        nullptr, make_queue(), make_queue(), nullptr, {2 * kDepth, kDepth, 1, 1, 0}, IBV_QPT_RC, 0};
    QpSpec qp;
    qp.ibv = queue_pairs_.emplace_back(verbs_.create_qp(domain_, &attributes));
    qp.initiates = initiates;
    qp.send_depth = qp.receive_depth = qp.slots = qp.receive_slots = kDepth;
    qp.stride_bytes = qp.receive_bytes = qp.receive_stride_bytes = kStride;
    uint64_t next = reinterpret_cast<uint64_t>(memory);
    for (uint64_t* area : {&qp.source, &qp.landing, &qp.exposed, &qp.readable, &qp.receive}) {
      *area = next;
      next += kArea;
    }
    qp.local_keys = {region->lkey};
    qp.own_key = region->rkey;
    return qp;
  }

  void join(QpSpec& own, const QpSpec& peer) {
    own.remote_exposed = peer.exposed;
    own.remote_readable = peer.readable;
    own.remote_keys = {static_cast<uint32_t>(peer.own_key)};
    own.peer_key = peer.own_key;
    ibv_qp_attr a{};
    a.qp_access_flags = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
    a.port_num = a.max_rd_atomic = a.max_dest_rd_atomic = a.min_rnr_timer = 1;
    a.ah_attr = route_;
    a.path_mtu = IBV_MTU_1024;
    a.dest_qp_num = peer.ibv->qp_num;
    a.timeout = 20;
    a.retry_cnt = a.rnr_retry = 7;
    const auto move_to = [&](ibv_qp_state state, int mask) {
      a.qp_state = state;
      require(verbs_.modify_qp(own.ibv, &a, IBV_QP_STATE | mask) == 0, "modify_qp");
    };
    move_to(IBV_QPS_INIT, IBV_QP_PORT | IBV_QP_PKEY_INDEX | IBV_QP_ACCESS_FLAGS);
    move_to(IBV_QPS_RTR, IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                             IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER);
    move_to(IBV_QPS_RTS,
            IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC);
  }

  OpenedDevice device_;
  const VerbsTable& verbs_;
  ibv_pd* domain_;
  ibv_ah_attr route_{};
  std::vector<std::vector<uint8_t>> buffers_;
  std::vector<ibv_mr*> regions_;
  std::vector<ibv_cq*> queues_;
  std::vector<ibv_qp*> queue_pairs_;
};

void exercise(const char* name, int qps, const std::function<void(EngineSpec&)>& shape) {
  EngineSpec spec;
  spec.kinds = {{IBV_WR_SEND, 200}};
  spec.max_outstanding = kDepth;
  spec.buffer_ns = 20 * clock::kMillisecond;
  spec.window_ns = 40 * clock::kSecond;
  spec.iterations = kOperations;
  spec.share_cores = true;
  shape(spec);
  EngineSpec target_spec = spec;
  if (spec.loop == Loop::kPing) target_spec.loop = Loop::kPong;
  Bench bench;
  for (int qp = 0; qp < qps; qp++) bench.connect(spec, target_spec, spec.loop == Loop::kPing);

  Engine initiator(spec), target(target_spec);
  Sender& sender = *initiator.sender();
  for (uint32_t cycle = 0; spec.pace == Pace::kBursts && cycle < kOperations; cycle++) {
    sender.burst_orders.push({cycle * 100 * clock::kMicrosecond, cycle, cycle % qps});
  }
  for (Engine* engine : {&target, &initiator}) engine->start(clock::now() + clock::kMillisecond);
  double in_window = 0;
  for (bool finished = false; !finished; clock::sleep_for(clock::kMillisecond)) {
    finished = sender.finished();
    for (const Interval& interval : sender.recorder.take_intervals()) {
      const std::vector<double>& tallies = interval.tallies;
      for (size_t at = 0; at < tallies.size() && interval.stage == Stage::kWindow; at += 7) {
        in_window += tallies[at + 2];
      }
    }
    while (sender.burst_parts.front()) sender.burst_parts.pop();
  }
  initiator.stop();
  target.stop();
  require(!initiator.stop_flag().report().failure && !target.stop_flag().report().failure, name);
  const uint64_t validated = sender.validated.get() + target.receiver().validated.get();
  std::printf("%s: window %.0f, unchecked %lu\n", name, in_window,
              spec.validate ? sender.completed.get() - validated : 0);
  bench.close();
}

void mix_everything(EngineSpec& spec) {
  spec.kinds = {{IBV_WR_SEND_WITH_IMM, 200, 0.25},
                {IBV_WR_RDMA_READ, 256, 0.25},
                {IBV_WR_RDMA_WRITE, 1, 0.25},
                {IBV_WR_RDMA_WRITE_WITH_IMM, 77, 0.25}};
  spec.validate = spec.random_qps = true;
  spec.batch = 3;
  spec.trace_count = 50;
}

}  // namespace

int main() {
  clock::calibrate();
  exercise("stream", 1, [](EngineSpec& spec) {
    spec.loop = Loop::kStream;
    spec.batch = 7;
    spec.signal_every = 7;
    spec.time_every = 64;
  });
  exercise("streams with unsignalled tails", 7, [](EngineSpec& spec) {
    spec.loop = Loop::kStream;
    spec.max_outstanding = 7 * kDepth;
    spec.signal_every = 5;
  });
  exercise("singles", 20, [](EngineSpec&) {});
  exercise("open loop", 2, [](EngineSpec& spec) {
    spec.pace = Pace::kPoisson;
    spec.mean_interval_ns = 100'000;
    spec.batch = 2;
  });
  exercise("validated mix", 3, mix_everything);
  exercise("two threads", 3, [](EngineSpec& spec) {
    mix_everything(spec);
    spec.separate_poster = true;
  });
  exercise("bursts", 2, [](EngineSpec& spec) {
    spec.pace = Pace::kBursts;
    spec.buffer_ns = 0;
  });
  exercise("ping-pong after a ready message", 1, [](EngineSpec& spec) {
    spec.loop = Loop::kPing;
    spec.ready_message = true;
    spec.keep_samples = 16;
  });
}

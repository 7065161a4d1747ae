// Seeded fuzzing of the tcp device's frames. Most frames are valid, and a few fields are then bent, since
// random bytes alone would never pass the first check. FUZZ_SEED and FUZZ_ROUNDS make other or longer runs.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <set>
#include <stdexcept>

#include "mock-peer.h"

namespace verbslab::test {
namespace {

using tcp::Frame;
using tcp::Kind;

constexpr uint32_t kMockQp = 9, kRegionBytes = 40'000;

uint32_t setting(const char* name, uint32_t otherwise) {
  const char* text = std::getenv(name);
  return text ? std::strtoul(text, nullptr, 10) : otherwise;
}

class Fuzzer {
 public:
  explicit Fuzzer(End& victim) : victim_(victim) {
    const uint32_t seed = setting("FUZZ_SEED", 1);
    std::fprintf(stderr, "FUZZ_SEED=%u\n", seed);
    random_.seed(seed);
    victim.memory_bytes = kRegionBytes;
    victim.peer = &victim;
    victim.create();
    victim.aim_at(mock_.address, kMockQp);
    rc_ = victim.qp;
    victim.init.qp_type = IBV_QPT_UD;
    ud_ = victim.create_qp();
  }

  void run(void (Fuzzer::*round)()) {
    for (uint32_t left = setting("FUZZ_ROUNDS", 500); left > 0; left--) {
      for (ibv_qp* qp : {ud_, rc_}) renew(qp);
      (this->*round)();
      gather_outcomes();
    }
    note_either(victim_.guards_intact(), "guards intact", "guards overwritten");
    // Shows that the frames get past the first checks, and that the device still works.
    const bool served = statuses_.erase(IBV_WC_SUCCESS);
    note_either(served, "some served", "none served");
    note_either(statuses_.size() > 1, "some failed", "none failed");
  }

  void bad_handshake() {
    const tcp::Hello good = hello_from(mock_.address, victim_.address);
    append(&good, sizeof good);
    const size_t at =
        pick<size_t>({below(offsetof(tcp::Hello, lid)), offsetof(tcp::Hello, secret) + below(16)});
    stream_[at] ^= 1 + below(255);
    if (below(4) == 0) std::generate(stream_.begin(), stream_.end(), std::ref(random_));
    append_requests();
    if (below(4) == 0) stream_.resize(below(sizeof good));
    play(Wire::to(victim_.address));
  }

  void requests() {
    const tcp::Hello hello = hello_from(mock_.address, victim_.address);
    append(&hello, sizeof hello);
    append_requests();
    play(Wire::to(victim_.address));
  }

  void replies() {
    std::vector<Request> posted;
    for (uint32_t left = 1 + below(4); left > 0; left--) {
      posted.push_back(
          victim_.request(pick({IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE, IBV_WR_SEND}), some_size()));
      posted.back().local.addr += edge_offset(posted.back().local.length);
      victim_.post(posted.back());
    }
    const Wire wire = mock_.accept();
    struct {
      tcp::Hello hello;
      Frame first;
    } opening;
    for (size_t have = 0; have < sizeof opening;) {
      const ssize_t size =
          wire.receive(reinterpret_cast<char*>(&opening) + have, sizeof opening - have, kPatienceMs);
      if (size <= 0) throw std::runtime_error("the device sent no request");
      have += size;
    }
    for (const Request& request : posted) {
      const bool read = request.wr.opcode == IBV_WR_RDMA_READ;
      Frame reply = opening.first.reply(read ? Kind::kReadData : Kind::kAck);
      opening.first.psn++;
      reply.psn += !read;
      if (below(8) == 0) reply.kind = static_cast<Kind>(static_cast<int>(Kind::kNotReady) + below(6));
      if (reply.kind == Kind::kReadData) reply.message_bytes = request.local.length;
      append_message(reply);
    }
    play(wire);
  }

 private:
  uint32_t below(uint32_t limit) { return random_() % limit; }
  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  uint32_t some_size() { return pick({0u, 1u, below(100), below(5000), below(kRegionBytes), kRegionBytes}); }
  // Against either end of the region, where a slip reaches a guard.
  uint32_t edge_offset(uint32_t bytes) { return pick({0u, kRegionBytes - bytes}); }

  void renew(ibv_qp* qp) {
    victim_.qp = qp;
    victim_.move_to(IBV_QPS_RESET);
    victim_.bring_up();
    if (victim_.ah) victim_.verbs->destroy_ah(std::exchange(victim_.ah, nullptr));
    for (uint32_t left = below(6); left > 0; left--) {
      const uint32_t bytes = some_size();
      victim_.post_receive(bytes, edge_offset(bytes));
    }
  }

  void append(const void* bytes, size_t size) { stream_.append(static_cast<const char*>(bytes), size); }

  void append_requests() {
    uint32_t psn = victim_.attributes.rq_psn;
    for (uint32_t left = 1 + below(8); left > 0; left--) {
      Frame frame{};
      frame.kind = pick({Kind::kSend, Kind::kWrite, Kind::kWrite, Kind::kRead, Kind::kDatagram});
      const bool datagram = frame.kind == Kind::kDatagram;
      frame.flags = below(4);
      frame.destination_qp = (datagram ? ud_ : rc_)->qp_num;
      frame.source_qp = kMockQp;
      frame.psn = datagram ? 0 : psn++;
      frame.message_bytes = datagram ? std::min(some_size(), tcp::kMtuBytes) : some_size();
      frame.address = victim_.start() + edge_offset(frame.message_bytes);
      frame.key = datagram ? kQkey : victim_.mr->rkey;
      append_message(frame);
    }
  }

  void append_message(Frame frame) {
    do {
      const uint32_t rest = frame.kind == Kind::kRead ? 0 : frame.message_bytes - frame.offset;
      frame.payload_bytes = frame.kind == Kind::kDatagram ? rest : pick({rest, below(rest + 1)});
      Frame sent = frame;
      if (below(5) == 0) bend(sent);
      append(&sent, sizeof sent);
      stream_.append(std::min(sent.payload_bytes, 2 * tcp::kSegmentBytes), '\xff');
      frame.offset += frame.payload_bytes;
    } while (frame.kind != Kind::kRead && !frame.ends_message());
  }

  void bend(Frame& frame) {
    const uint32_t change = pick({1u, ~0u, below(5000), 0 - below(5000), 1u << below(32), below(~0u)});
    switch (below(5)) {
      case 0:  // longer or shorter, but consistent
        frame.message_bytes += change;
        frame.payload_bytes += change;
        return;
      case 1:
        frame.address += static_cast<int32_t>(change);
        return;
      case 2:
        frame.kind = static_cast<Kind>(below(static_cast<int>(Kind::kAlive) + 2));
        return;
      default:
        uint32_t words[sizeof frame / sizeof change];
        std::memcpy(words, &frame, sizeof frame);
        words[below(std::size(words))] += change;
        std::memcpy(&frame, words, sizeof frame);
    }
  }

  // Sends the stream in uneven pieces, and perhaps not all of it. The device must then hang up.
  void play(const Wire& wire) {
    if (below(8) == 0) stream_.resize(below(stream_.size() + 1));
    for (size_t at = 0, size; at < stream_.size(); at += size) {
      size = std::min<size_t>(stream_.size() - at, 1 + pick({below(60), below(60'000)}));
      wire.send(stream_.data() + at, size);
    }
    stream_.clear();
    wire.stop_sending();
    if (!wire.closes()) throw std::runtime_error("the device hung");
  }

  void gather_outcomes() {
    ibv_wc wc;
    for (ibv_cq* cq : {victim_.send_cq, victim_.recv_cq}) {
      while (ibv_poll_cq(cq, 1, &wc) == 1) statuses_.insert(wc.status);
    }
  }

  End& victim_;
  const MockPeer mock_;
  ibv_qp *rc_, *ud_;
  std::mt19937 random_;
  std::string stream_;
  std::set<ibv_wc_status> statuses_;
};

}  // namespace

Scenarios fuzz_scenarios() {
  return {
      {"nothing that follows a bad handshake has any effect",
       "guards intact, none served, none failed, untouched",
       [](Rig&, End& a, End&) {
         Fuzzer(a).run(&Fuzzer::bad_handshake);
         a.note_untouched();
       }},
      {"no request crashes, hangs or writes out of bounds", "guards intact, some served, some failed",
       [](Rig&, End& a, End&) { Fuzzer(a).run(&Fuzzer::requests); }},
      {"no reply crashes, hangs or writes out of bounds", "guards intact, some served, some failed",
       [](Rig&, End& a, End&) { Fuzzer(a).run(&Fuzzer::replies); }},
  };
}

}  // namespace verbslab::test

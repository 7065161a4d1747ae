// The tcp device's sockets: who may connect, and what becomes of a peer that is slow or gone.
#include <sys/mman.h>

#include <chrono>
#include <thread>

#include "mock-peer.h"
#include "rig.h"
#include "tcp/network.h"

namespace verbslab::test {
namespace {

using namespace std::chrono_literals;

void reconnect(End& end, const Address& address) {
  end.move_to(IBV_QPS_RESET);
  end.aim_at(address, end.attributes.dest_qp_num);
  end.bring_up();
}

// Sends what `from` would for a WRITE of 64 bytes.
void write_by_hand(End& from, const tcp::Hello& hello) {
  End& to = *from.peer;
  tcp::Frame frame{};
  frame.kind = tcp::Kind::kWrite;
  frame.destination_qp = to.qp->qp_num;
  frame.source_qp = from.qp->qp_num;
  frame.psn = from.attributes.sq_psn;
  frame.message_bytes = frame.payload_bytes = 64;
  frame.address = to.start();
  frame.key = to.mr->rkey;
  const Wire wire = Wire::to(to.address);
  wire.send(&hello, sizeof hello);
  wire.send(&frame, sizeof frame);
  wire.send(from.memory(), 64);
  note_either(wire.receive(&frame, sizeof frame, kPatienceMs) > 0, "answered", "dropped");
}

void write_and_wait(End& end, uint32_t bytes, std::chrono::nanoseconds least) {
  const auto start = std::chrono::steady_clock::now();
  end.post(IBV_WR_RDMA_WRITE, bytes);
  end.await_send();
  note_either(std::chrono::steady_clock::now() - start >= least, "waited", "too soon");
}

// Passes requests on at a thousand bytes a second, and replies at once.
void trickle(const Wire& from, const Wire& to) {
  char bytes[50];
  for (ssize_t size; (size = from.receive(bytes, sizeof bytes, 0)) >= 0; usleep(50'000)) {
    to.send(bytes, size);
    while ((size = to.receive(bytes, sizeof bytes, 0)) > 0) from.send(bytes, size);
  }
}

}  // namespace

Scenarios network_scenarios() {
  return {
      {"IPv6 carries traffic", "WRITE #1, copied",
       [](Rig&, End&, End&) {
         Rig six("::1");
         six.connect();
         six.a.post(IBV_WR_RDMA_WRITE, 5000);
         six.a.await_send();
         six.b.note_copy(5000);
       }},
      {"a name in place of an address is refused", "\"lab.example\" is not an IP address: Invalid argument",
       [](Rig&, End&, End&) { tcp::open("lab.example"); }},
      {"a peer must be added before it is named", "EINVAL, EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.move_to(IBV_QPS_INIT);
         a.attributes.ah_attr.dlid = a.address.lid;
         note_result(a.modify(IBV_QPS_RTR, a.mask_for(IBV_QPS_RTR)));
         note_created(a.verbs->create_ah(a.pd, &a.attributes.ah_attr));
       }},
      {"a connection is dropped if one bit of its secret is wrong", "dropped, untouched, answered, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         tcp::Hello hello = hello_from(a.address, b.address);
         hello.secret.back() ^= 1;
         write_by_hand(a, hello);
         b.note_untouched();
         write_by_hand(a, hello_from(a.address, b.address));
         b.note_copy(64);
       }},
      {"a device with the wrong secret gets nowhere", "RETRY_EXC_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         tcp::add_peer(a.context, b.address.gid, b.address.lid, a.address.secret);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"a connection that says nothing is dropped", "dropped",
       [](Rig&, End& a, End&) { note_either(Wire::to(a.address).closes(), "dropped", "kept"); }},
      {"a crowd of strangers loses its oldest, and keeps no peer out", "dropped, WRITE #1",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         std::vector<Wire> crowd;
         for (size_t i = 0; i < tcp::kMaxStrangers + 1; i++) crowd.push_back(Wire::to(b.address));
         note_either(crowd.front().closes(tcp::kHandshakeNs / 2'000'000), "dropped", "kept");
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       }},
      {"a peer that nothing listens for fails the request", "RETRY_EXC_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         const Request write = a.request(IBV_WR_RDMA_WRITE, 64);
         const ClosedPort closed;
         reconnect(a, closed.address);
         a.post(write);
         a.await_send();
       }},
      {"a peer that closes fails what waits for it, even with no timeout",
       "quiet, RETRY_EXC_ERR #1, WR_FLUSH_ERR #2",
       [](Rig& rig, End& a, End& b) {
         a.attributes.timeout = 0;
         rig.connect();
         a.post(IBV_WR_SEND, 64);
         a.post(IBV_WR_SEND, 64);
         a.stay_quiet();
         b.close();
         a.await_send();
         a.await_send();
       }},
      {"a silent peer is given three seconds, however short the timeout", "RETRY_EXC_ERR #1, waited",
       [](Rig& rig, End& a, End&) {
         a.attributes.timeout = 1;
         rig.connect();
         const MockPeer silent;
         reconnect(a, silent.address);
         write_and_wait(a, 64, 3000ms);
       }},
      {"a silent peer is given longer if the timeout says so", "RETRY_EXC_ERR #1, waited",
       [](Rig& rig, End& a, End&) {
         a.attributes.timeout = 17;
         rig.connect();
         const MockPeer silent;
         reconnect(a, silent.address);
         write_and_wait(a, 64, 4096ns * (1 << 17) * 8);
       }},
      {"a slow link that moves bytes never times out", "WRITE #1, waited, copied",
       [](Rig& rig, End& a, End& b) {
         a.attributes.timeout = 1;
         rig.connect();
         MockPeer relay;
         relay.address.secret = b.address.secret;
         reconnect(a, relay.address);
         std::thread relaying([&] { trickle(relay.accept(), Wire::to(b.address)); });
         write_and_wait(a, 4500, 4000ms);
         b.note_copy(4500);
         a.close();
         relaying.join();
       }},
      {"datagrams for a peer that has stopped reading are lost, and hold up nothing", "all sent",
       [](Rig& rig, End& a, End&) {
         rig.connect_datagrams();
         const MockPeer silent;
         reconnect(a, silent.address);
         int sent = 0;
         for (ibv_wc wc; sent < 4000; sent++) {
           a.post(IBV_WR_SEND, 4096);
           if (!within_ms(kPatienceMs, [&] { return ibv_poll_cq(a.send_cq, 1, &wc) == 1; })) break;
         }
         note_either(sent == 4000, "all sent", "stuck");
       }},
      {"memory may be unmapped once it is deregistered, though half sent", "LOC_PROT_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         const MockPeer slow;
         reconnect(a, slow.address);
         constexpr size_t kBytes = 64 << 20;
         void* pages = mmap(nullptr, kBytes, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
         ibv_mr* region = a.verbs->reg_mr(a.pd, pages, kBytes, 0);
         Request write = a.request(IBV_WR_RDMA_WRITE, kBytes);
         write.local = {reinterpret_cast<uintptr_t>(pages), kBytes, region->lkey};
         a.post(write);
         const Wire wire = slow.accept();
         usleep(200'000);
         a.verbs->dereg_mr(region);
         munmap(pages, kBytes);
         wire.closes(1000);
         a.await_send();
       }},
  };
}

}  // namespace verbslab::test

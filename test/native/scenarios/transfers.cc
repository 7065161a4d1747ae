// Traffic that succeeds.
#include <cstring>
#include <utility>

#include "rig.h"

namespace verbslab::test {
namespace {

constexpr uint32_t kLargeBytes = 1'000'003;

}  // namespace

Scenarios transfer_scenarios() {
  return {
      {"SEND fills a receive", "SEND #1, RECV #1 of 1000, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(2000);
         a.post(IBV_WR_SEND, 1000);
         a.await_send();
         b.await_receive();
         b.note_copy(1000);
       }},
      {"SEND_WITH_IMM carries its immediate", "SEND #1, RECV #1 of 1 imm 77, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(1);
         a.post(IBV_WR_SEND_WITH_IMM, 1);
         a.await_send();
         b.await_receive();
         b.note_copy(1);
       }},
      {"WRITE lands without taking a receive", "WRITE #1, quiet, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(64);
         a.post(IBV_WR_RDMA_WRITE, 5000);
         a.await_send();
         b.stay_quiet();
         b.note_copy(5000);
       }},
      {"WRITE_WITH_IMM takes a receive and leaves its buffer alone",
       "WRITE #1, RECV_RDMA_WITH_IMM #1 of 5000 imm 77, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(64, 8000);
         a.post(IBV_WR_RDMA_WRITE_WITH_IMM, 5000);
         a.await_send();
         b.await_receive();
         b.note_copy(5000);
       }},
      {"READ fetches the peer's bytes", "READ #1, copied, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         a.post(IBV_WR_RDMA_READ, 5000);
         a.await_send();
         a.note_copy(5000);
         b.note_untouched();
       }},
      {"a WRITE may end on the region's last byte", "WRITE #1, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         Request write = a.request(IBV_WR_RDMA_WRITE, 64);
         write.wr.wr.rdma.remote_addr += b.memory_bytes - 64;
         a.post(write);
         a.await_send();
         b.note_copy(64, b.memory_bytes - 64);
       }},
      {"a large SEND arrives whole", "SEND #1, RECV #1 of 1000003, copied",
       [](Rig& rig, End& a, End& b) {
         a.memory_bytes = b.memory_bytes = kLargeBytes + 64;
         rig.connect();
         b.post_receive(kLargeBytes);
         a.post(IBV_WR_SEND, kLargeBytes);
         a.await_send();
         b.await_receive();
         b.note_copy(kLargeBytes);
       }},
      {"a large WRITE arrives whole", "WRITE #1, copied",
       [](Rig& rig, End& a, End& b) {
         a.memory_bytes = b.memory_bytes = kLargeBytes + 64;
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, kLargeBytes);
         a.await_send();
         b.note_copy(kLargeBytes);
       }},
      {"a large READ arrives whole", "READ #1, copied",
       [](Rig& rig, End& a, End& b) {
         a.memory_bytes = b.memory_bytes = kLargeBytes + 64;
         rig.connect();
         a.post(IBV_WR_RDMA_READ, kLargeBytes);
         a.await_send();
         a.note_copy(kLargeBytes);
       }},
      {"messages may be empty, and then need no key", "SEND #1, WRITE #2, READ #3, RECV #1 of 0, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(0);
         for (const auto opcode : {IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ}) {
           Request empty = a.request(opcode, 0);
           empty.wr.wr.rdma = {};
           a.post(empty);
           a.await_send();
         }
         b.await_receive();
         b.note_untouched();
       }},
      {"inline data is copied when posted, and needs no key", "SEND #1, RECV #1 of 64, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         Request send = a.request(IBV_WR_SEND, 64).flagged(IBV_SEND_SIGNALED | IBV_SEND_INLINE);
         send.local.lkey = 0;
         a.post(send);
         std::memset(a.memory(), 0, 64);
         b.post_receive(64);
         a.await_send();
         b.await_receive();
         b.note_copy(64);
       }},
      {"a WR list completes in order", "READ #1, WRITE #2, SEND #3",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(64, 12000);
         Request read = a.request(IBV_WR_RDMA_READ, 8000), write = a.request(IBV_WR_RDMA_WRITE, 0);
         Request send = a.request(IBV_WR_SEND, 0);
         ibv_send_wr* refused;
         ibv_post_send(a.qp, read.linked(write.linked(send.linked())), &refused);
         for (int i = 0; i < 3; i++) a.await_send();
       }},
      {"only signalled requests complete", "WRITE #2, quiet",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.await_send();
         a.stay_quiet();
       }},
      {"sq_sig_all signals every request", "WRITE #1",
       [](Rig& rig, End& a, End&) {
         a.init.sq_sig_all = 1;
         rig.connect();
         a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.await_send();
       }},
      {"a READ sees the WRITE before it", "READ #2, the write's bytes",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post(a.request(IBV_WR_RDMA_WRITE, 4000).flagged(0));
         Request read = a.request(IBV_WR_RDMA_READ, 4000);
         read.local.addr += 8000;
         a.post(read);
         a.await_send();
         note_either(std::memcmp(a.memory(), a.memory() + 8000, 4000) == 0, "the write's bytes",
                     "older bytes");
       }},
      {"a fenced SEND carries what the READ before it fetched", "SEND #2, RECV #1 of 4000, its own bytes",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(4000, 8000);
         a.post(a.request(IBV_WR_RDMA_READ, 4000).flagged(0));
         a.post(a.request(IBV_WR_SEND, 4000).flagged(IBV_SEND_SIGNALED | IBV_SEND_FENCE));
         a.await_send();
         b.await_receive();
         note_either(std::memcmp(b.memory(), b.memory() + 8000, 4000) == 0, "its own bytes", "other bytes");
       }},
      {"READs beyond the read depth wait their turn", "READ #12, copied",
       [](Rig& rig, End& a, End& b) {
         a.attributes.max_rd_atomic = b.attributes.max_dest_rd_atomic = 1;
         rig.connect();
         for (int i = 0; i < 11; i++) a.post(a.request(IBV_WR_RDMA_READ, 9000).flagged(0));
         a.post(IBV_WR_RDMA_READ, 9000);
         a.await_send();
         a.note_copy(9000);
       }},
      {"PSNs wrap around", "WRITE #1, WRITE #2, WRITE #3",
       [](Rig& rig, End& a, End& b) {
         a.attributes.sq_psn = b.attributes.rq_psn = 0xfffffe;
         rig.connect();
         for (int i = 0; i < 3; i++) a.post(IBV_WR_RDMA_WRITE, 64);
         for (int i = 0; i < 3; i++) a.await_send();
       }},
      {"a SEND waits for a late receive, and holds up what follows it",
       "quiet, SEND #1, WRITE #2, RECV #1 of 64, quiet",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         a.post(IBV_WR_SEND, 64);
         a.post(IBV_WR_RDMA_WRITE, 0);
         a.stay_quiet();
         b.post_receive(64);
         a.await_send();
         a.await_send();
         b.await_receive();
         b.post_receive(64);
         b.stay_quiet();
       }},
      {"a receiver that is not ready holds up no other queue pair", "WRITE #2",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post(IBV_WR_SEND, 64);
         rig.connect_another();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       }},
      {"a request is retried until the peer reaches RTR", "quiet, WRITE #1, copied",
       [](Rig& rig, End& a, End& b) {
         rig.create();
         a.bring_up();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.stay_quiet();
         b.bring_up();
         a.await_send();
         b.note_copy(64);
       }},
      {"a queue pair can be its own peer", "SEND #1, RECV #1 of 64",
       [](Rig&, End& a, End&) {
         a.peer = &a;
         a.create();
         a.aim_at(a.address, a.qp->qp_num);
         a.bring_up();
         a.post_receive(64, 1000);
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         a.await_receive();
       }},
      {"an armed queue notifies once", "notified, RECV #1 of 64, RECV #2 of 64, quiet",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         ibv_req_notify_cq(b.recv_cq, 0);
         b.post_receive(64);
         b.post_receive(64);
         a.post(IBV_WR_SEND, 64);
         b.await_cq_event();
         b.await_receive();
         a.post(IBV_WR_SEND, 64);
         b.await_receive();
         b.stay_quiet();
       }},
      {"a queue armed for solicited completions ignores the others", "RECV #1 of 64, quiet, notified",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         ibv_req_notify_cq(b.recv_cq, 1);
         b.post_receive(64);
         b.post_receive(64);
         a.post(IBV_WR_SEND, 64);
         b.await_receive();
         b.stay_quiet();
         a.post(a.request(IBV_WR_SEND, 64).flagged(IBV_SEND_SOLICITED));
         b.await_cq_event();
       }},
      {"a datagram of one MTU lands after 40 bytes", "SEND #1, RECV #1 of 4136 grh, copied",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         b.post_receive(4136);
         a.post(IBV_WR_SEND, 4096);
         a.await_send();
         b.await_receive();
         b.note_copy(4096, 40);
       }},
      {"a datagram carries an immediate", "RECV #1 of 48 imm 77 grh",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         b.post_receive(48);
         a.post(IBV_WR_SEND_WITH_IMM, 8);
         b.await_receive();
       }},
      {"a datagram with no receive is lost in silence", "SEND #1, SEND #2, RECV #1 of 48 grh, quiet, in RTS",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         // A later datagram, to another queue pair, shows that the first has arrived.
         ibv_qp* first = std::exchange(b.qp, b.create_qp());
         b.bring_up();
         b.post_receive(200);
         a.aim_at(b.address, b.qp->qp_num);
         a.post(IBV_WR_SEND, 8);
         a.await_send();
         b.await_receive();
         b.qp = first;
         b.post_receive(200);
         b.stay_quiet();
         b.note_state();
       }},
      {"a datagram with the wrong Q_Key is lost in silence", "SEND #1, RECV #1 of 48 grh",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         b.post_receive(200);
         Request send = a.request(IBV_WR_SEND, 64);
         send.wr.wr.ud.remote_qkey++;
         a.post(send);
         a.await_send();
         a.post(IBV_WR_SEND, 8);
         b.await_receive();
       }},
  };
}

}  // namespace verbslab::test

// Traffic that an adapter does not allow.
#include "rig.h"

namespace verbslab::test {
namespace {

void give_up_soon(End& end) {
  end.attributes.timeout = 14;
  end.attributes.retry_cnt = 1;
}

void post_shifted(End& end, ibv_wr_opcode opcode, int64_t remote_offset) {
  Request request = end.request(opcode, 64);
  request.wr.wr.rdma.remote_addr += remote_offset;
  end.post(request);
  end.await_send();
}

void register_in_another_domain(End& end) {
  end.mr = end.verbs->reg_mr(end.verbs->alloc_pd(end.context), end.memory(), end.memory_bytes, kAllAccess);
}

}  // namespace

Scenarios error_scenarios() {
  return {
      {"a wrong rkey fails both ends", "REM_ACCESS_ERR #1, QP_ACCESS_ERR, in ERR, in ERR, untouched",
       [](Rig& rig, End& a, End& b) {
         b.silent_on_rxe = true;
         rig.connect();
         Request write = a.request(IBV_WR_RDMA_WRITE, 64);
         write.wr.wr.rdma.rkey ^= 1;
         a.post(write);
         a.await_send();
         b.await_async_event();
         a.note_state();
         b.note_state();
         b.note_untouched();
       },
       // It raises no event.
       "REM_ACCESS_ERR #1, no event, in ERR, in ERR, untouched"},
      {"a WRITE one byte past the region writes nothing", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         post_shifted(a, IBV_WR_RDMA_WRITE, b.memory_bytes - 63);
         b.note_untouched();
       }},
      {"a WRITE one byte before the region writes nothing", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         post_shifted(a, IBV_WR_RDMA_WRITE, -1);
         b.note_untouched();
       }},
      {"a READ one byte past the region reads nothing", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         post_shifted(a, IBV_WR_RDMA_READ, b.memory_bytes - 63);
         a.note_untouched();
       }},
      {"WRITE needs the region's permission", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         b.memory_access &= ~IBV_ACCESS_REMOTE_WRITE;
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"READ needs the region's permission", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         b.memory_access &= ~IBV_ACCESS_REMOTE_READ;
         rig.connect();
         a.post(IBV_WR_RDMA_READ, 64);
         a.await_send();
         a.note_untouched();
       }},
      {"WRITE needs the queue pair's permission", "REM_INV_REQ_ERR #1, QP_REQ_ERR, untouched",
       [](Rig& rig, End& a, End& b) {
         b.attributes.qp_access_flags = IBV_ACCESS_REMOTE_READ;
         b.silent_on_rxe = true;
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.await_async_event();
         b.note_untouched();
       },
       // It raises no event.
       "REM_INV_REQ_ERR #1, no event, untouched"},
      {"an rkey of another domain is refused", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         register_in_another_domain(b);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"the rkey of a deregistered region is refused", "REM_ACCESS_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         const Request write = a.request(IBV_WR_RDMA_WRITE, 64);
         b.verbs->dereg_mr(b.mr);
         a.post(write);
         a.await_send();
         b.note_untouched();
       }},
      {"a wrong lkey fails in its turn, even unsignalled",
       "WRITE #1, LOC_PROT_ERR #2, WR_FLUSH_ERR #3, in RTS",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         Request write = a.request(IBV_WR_RDMA_WRITE, 64).flagged(0);
         write.local.lkey ^= 1;
         a.post(write);
         a.post(IBV_WR_RDMA_WRITE, 64);
         for (int i = 0; i < 3; i++) a.await_send();
         b.note_state();
       },
       // It gives a less exact status.
       "WRITE #1, LOC_QP_OP_ERR #2, WR_FLUSH_ERR #3, in RTS"},
      {"a local buffer past its region is refused", "LOC_PROT_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         Request write = a.request(IBV_WR_RDMA_WRITE, 64);
         write.local.addr += a.memory_bytes - 63;
         a.post(write);
         a.await_send();
       }},
      {"an lkey of another domain is refused", "LOC_PROT_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         register_in_another_domain(a);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       },
       // It gives a less exact status.
       "LOC_QP_OP_ERR #1"},
      {"READ needs local write access", "LOC_PROT_ERR #1, untouched",
       [](Rig& rig, End& a, End&) {
         a.memory_access = 0;
         rig.connect();
         a.post(IBV_WR_RDMA_READ, 64);
         a.await_send();
         a.note_untouched();
       }},
      {"READ cannot be inline", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         note_result(a.try_post(a.request(IBV_WR_RDMA_READ, 8).flagged(IBV_SEND_INLINE)));
       },
       // It does not check this when posting.
       "ok"},
      {"READ needs a read depth", "LOC_QP_OP_ERR #1",
       [](Rig& rig, End& a, End&) {
         a.attributes.max_rd_atomic = 0;
         a.silent_on_rxe = true;
         rig.connect();
         a.post(IBV_WR_RDMA_READ, 64);
         a.await_send();
       },
       // The READ waits for ever.
       "no completion"},
      {"READ needs a read depth at the responder", "REM_INV_REQ_ERR #1",
       [](Rig& rig, End& a, End& b) {
         b.attributes.max_dest_rd_atomic = 0;
         give_up_soon(a);
         rig.connect();
         a.post(IBV_WR_RDMA_READ, 64);
         a.await_send();
       }},
      {"a SEND longer than the receive fails both ends",
       "REM_INV_REQ_ERR #1, LOC_LEN_ERR #1, WR_FLUSH_ERR #2",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(63);
         b.post_receive(64);
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         b.await_receive();
         b.await_receive();
       },
       // It gives a less exact status.
       "REM_OP_ERR #1, LOC_QP_OP_ERR #1, WR_FLUSH_ERR #2"},
      {"a receive past its region fails both ends", "REM_OP_ERR #1, LOC_PROT_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(64, b.memory_bytes - 63);
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         b.await_receive();
         b.note_untouched();
       },
       // It gives a less exact status.
       "REM_OP_ERR #1, LOC_QP_OP_ERR #1, untouched"},
      {"a SEND gives up after rnr_retry tries", "RNR_RETRY_EXC_ERR #1, in ERR, in RTS",
       [](Rig& rig, End& a, End& b) {
         a.attributes.rnr_retry = 2;
         rig.connect();
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         a.note_state();
         b.note_state();
       }},
      {"WRITE_WITH_IMM needs a receive too", "RNR_RETRY_EXC_ERR #1",
       [](Rig& rig, End& a, End&) {
         a.attributes.rnr_retry = 0;
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE_WITH_IMM, 64);
         a.await_send();
       }},
      {"a PSN ahead of the peer's is never accepted", "RETRY_EXC_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         a.attributes.sq_psn += 100;
         give_up_soon(a);
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"a PSN behind the peer's is never accepted", "RETRY_EXC_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         a.attributes.sq_psn -= 100;
         give_up_soon(a);
         rig.connect();
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"a peer that stays in INIT never answers", "RETRY_EXC_ERR #1, WR_FLUSH_ERR #2",
       [](Rig& rig, End& a, End& b) {
         give_up_soon(a);
         rig.create();
         a.bring_up();
         b.move_to(IBV_QPS_INIT);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         a.await_send();
       }},
      {"a peer in ERR never answers", "RETRY_EXC_ERR #1, untouched",
       [](Rig& rig, End& a, End& b) {
         give_up_soon(a);
         rig.connect();
         b.move_to(IBV_QPS_ERR);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
         b.note_untouched();
       }},
      {"a destroyed peer never answers", "RETRY_EXC_ERR #1",
       [](Rig& rig, End& a, End& b) {
         give_up_soon(a);
         rig.connect();
         b.verbs->destroy_qp(b.qp);
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       }},
      {"ERR flushes both queues in order", "WR_FLUSH_ERR #1, WR_FLUSH_ERR #2, WR_FLUSH_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.post_receive(64);
         a.post(a.request(IBV_WR_SEND, 64).flagged(0));
         a.post(IBV_WR_SEND, 64);
         a.move_to(IBV_QPS_ERR);
         a.await_send();
         a.await_send();
         a.await_receive();
       }},
      {"what is posted in ERR is flushed", "WR_FLUSH_ERR #1, WR_FLUSH_ERR #1",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.move_to(IBV_QPS_ERR);
         a.silent_on_rxe = true;
         a.post(IBV_WR_SEND, 64);
         a.post_receive(64);
         a.await_send();
         a.await_receive();
       },
       // It leaves a late receive in its queue.
       "WR_FLUSH_ERR #1, no completion"},
      {"an overrun completion queue raises an event", "CQ_ERR",
       [](Rig& rig, End& a, End& b) {
         b.cq_depth = 3;
         rig.connect();
         for (int i = 0; i < 4; i++) {
           b.post_receive(64);
           a.post(IBV_WR_SEND, 64);
         }
         b.await_async_event();
       }},
      {"UD carries only sends", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.connect_datagrams();
         note_result(a.try_post(a.request(IBV_WR_RDMA_WRITE, 64)));
       },
       // It does not check this when posting.
       "ok"},
      {"a datagram longer than the MTU is not sent", "LOC_LEN_ERR #1, quiet",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         b.post_receive(8000);
         a.post(IBV_WR_SEND, 4097);
         a.await_send();
         b.stay_quiet();
       },
       // It reports success for a datagram that it never sent.
       "SEND #1, quiet"},
      {"a datagram's receive needs 40 more bytes", "SEND #1, LOC_LEN_ERR #1",
       [](Rig& rig, End& a, End& b) {
         rig.connect_datagrams();
         b.post_receive(64 + 39);
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         b.await_receive();
       },
       // It gives a less exact status.
       "SEND #1, LOC_QP_OP_ERR #1"},
  };
}

}  // namespace verbslab::test

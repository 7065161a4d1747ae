// States, attributes, limits and lifetimes.
#include <unistd.h>

#include "rig.h"

namespace verbslab::test {
namespace {

void leave_out_each_attribute(End& end) {
  for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) {
    const int mask = end.mask_for(state);
    int needed = 0;
    for (int bit = 2 * IBV_QP_STATE; bit <= mask; bit *= 2) {
      if (mask & bit) needed += end.modify(state, mask & ~bit) == EINVAL;
    }
    note(std::to_string(needed) + " needed");
    end.move_to(state);
  }
}

}  // namespace

Scenarios setup_scenarios() {
  return {
      {"a queue pair passes through INIT and RTR to RTS", "in RESET, in RTS",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.note_state();
         a.bring_up();
         a.note_state();
       }},
      {"no state can be skipped", "EINVAL, EINVAL, EINVAL, in INIT",
       [](Rig& rig, End& a, End&) {
         rig.create();
         note_result(a.modify(IBV_QPS_RTR, a.mask_for(IBV_QPS_RTR)));
         note_result(a.modify(IBV_QPS_RTS, a.mask_for(IBV_QPS_RTS)));
         a.move_to(IBV_QPS_INIT);
         note_result(a.modify(IBV_QPS_RTS, a.mask_for(IBV_QPS_RTS)));
         a.note_state();
       }},
      {"ERR leads only to RESET", "EINVAL, in RESET",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         a.move_to(IBV_QPS_ERR);
         note_result(a.modify(IBV_QPS_INIT, a.mask_for(IBV_QPS_INIT)));
         a.move_to(IBV_QPS_RESET);
         a.note_state();
       }},
      {"RC needs each of its required attributes", "3 needed, 6 needed, 5 needed",
       [](Rig& rig, End& a, End&) {
         rig.create();
         leave_out_each_attribute(a);
       }},
      {"UD needs each of its required attributes", "3 needed, 0 needed, 1 needed",
       [](Rig& rig, End& a, End&) {
         a.init.qp_type = IBV_QPT_UD;
         rig.create();
         leave_out_each_attribute(a);
       }},
      {"an attribute of another transition or transport is refused", "EINVAL, EINVAL, EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         note_result(a.modify(IBV_QPS_INIT, a.mask_for(IBV_QPS_INIT) | IBV_QP_QKEY));
         note_result(a.modify(IBV_QPS_INIT, a.mask_for(IBV_QPS_INIT) | IBV_QP_SQ_PSN));
         a.bring_up();
         note_result(a.modify(IBV_QPS_RTS, IBV_QP_STATE | IBV_QP_TIMEOUT));
       }},
      {"a running queue pair can change its RNR timer", "ok",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         note_result(a.modify(IBV_QPS_RTS, IBV_QP_MIN_RNR_TIMER));
       }},
      {"a port that does not exist is refused", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.attributes.port_num = 2;
         note_result(a.modify(IBV_QPS_INIT, a.mask_for(IBV_QPS_INIT)));
       }},
      {"an address without a GID is refused", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.move_to(IBV_QPS_INIT);
         a.attributes.ah_attr.is_global = 0;
         note_result(a.modify(IBV_QPS_RTR, a.mask_for(IBV_QPS_RTR)));
       }},
      {"a read depth beyond the device's is refused", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.move_to(IBV_QPS_INIT);
         a.move_to(IBV_QPS_RTR);
         a.attributes.max_rd_atomic = 129;
         note_result(a.modify(IBV_QPS_RTS, a.mask_for(IBV_QPS_RTS)));
       }},
      {"512 inline bytes are granted, and no more", "ok, EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.init.cap.max_inline_data = 512;
         note_created(a.create_qp());
         a.init.cap.max_inline_data = 513;
         note_created(a.create_qp());
       }},
      {"queues deeper than the device's limits are refused", "EINVAL, EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         ibv_device_attr limits;
         a.verbs->query_device(a.context, &limits);
         a.init.cap.max_send_wr = limits.max_qp_wr + 1;
         note_created(a.create_qp());
         note_created(a.verbs->create_cq(a.context, limits.max_cqe + 1, nullptr, nullptr, 0));
       }},
      {"a request has one scatter entry at most", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.init.cap.max_send_sge = 2;
         note_created(a.create_qp());
       },
       // It allows 32.
       "ok"},
      {"remote write access needs local write access", "EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         note_created(a.verbs->reg_mr(a.pd, a.memory(), 64, IBV_ACCESS_REMOTE_WRITE));
       }},
      {"memory that is not mapped cannot be registered", "EFAULT",
       [](Rig&, End& a, End&) {
         note_created(a.verbs->reg_mr(a.pd, reinterpret_cast<void*>(4096), 4096, kAllAccess));
       }},
      {"nothing can be destroyed while it is in use", "EBUSY, EBUSY, EBUSY, ok, ok, ok, EBUSY, ok, ok",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         note_result(a.verbs->dealloc_pd(a.pd));
         note_result(a.verbs->destroy_cq(a.recv_cq));
         note_result(a.verbs->destroy_comp_channel(a.channel));
         note_result(a.verbs->destroy_qp(a.qp));
         note_result(a.verbs->destroy_cq(a.recv_cq));
         note_result(a.verbs->destroy_comp_channel(a.channel));
         note_result(a.verbs->dealloc_pd(a.pd));
         note_result(a.verbs->dereg_mr(a.mr));
         note_result(a.verbs->dealloc_pd(a.pd));
       }},
      {"an address handle keeps its domain in use", "EBUSY, ok, ok",
       [](Rig& rig, End& a, End&) {
         rig.connect_datagrams();
         a.verbs->destroy_qp(a.qp);
         a.verbs->dereg_mr(a.mr);
         note_result(a.verbs->dealloc_pd(a.pd));
         note_result(a.verbs->destroy_ah(a.ah));
         note_result(a.verbs->dealloc_pd(a.pd));
       }},
      {"a receive is refused in RESET and taken in INIT", "EINVAL, SEND #1, RECV #2 of 64",
       [](Rig& rig, End& a, End& b) {
         rig.create();
         b.post_receive(64);
         b.move_to(IBV_QPS_INIT);
         b.post_receive(64);
         b.move_to(IBV_QPS_RTR);
         a.bring_up();
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         b.await_receive();
       }},
      {"a send is refused before RTS", "EINVAL, EINVAL",
       [](Rig& rig, End& a, End&) {
         rig.create();
         a.move_to(IBV_QPS_INIT);
         a.post(IBV_WR_SEND, 64);
         a.move_to(IBV_QPS_RTR);
         a.post(IBV_WR_SEND, 64);
       }},
      {"a full receive queue refuses more", "15 taken, ENOMEM",
       [](Rig& rig, End&, End& b) {
         rig.connect();
         for (int i = 0; i < 15; i++) b.post_receive(64);
         note("15 taken");
         b.post_receive(64);
       }},
      {"a full send queue refuses more", "15 taken, ENOMEM",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         for (int i = 0; i < 15; i++) a.post(IBV_WR_SEND, 64);
         note("15 taken");
         a.post(IBV_WR_SEND, 64);
       }},
      {"unsignalled requests hold their slots until a later one is polled",
       "RECV_RDMA_WITH_IMM #1 of 64 imm 77, ENOMEM, WRITE #15, WRITE #31",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         b.post_receive(0);
         for (int i = 0; i < 14; i++) a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.post(IBV_WR_RDMA_WRITE_WITH_IMM, 64);
         b.await_receive();
         usleep(300'000);
         a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.await_send();
         usleep(300'000);
         for (int i = 0; i < 14; i++) a.post(a.request(IBV_WR_RDMA_WRITE, 64).flagged(0));
         a.post(IBV_WR_RDMA_WRITE, 64);
         a.await_send();
       },
       // It frees a slot as soon as the request is complete.
       "RECV_RDMA_WITH_IMM #1 of 64 imm 77, WRITE #15, WRITE #31"},
      {"a WR list stops at the request that is refused", "EINVAL, second refused, WRITE #1, quiet",
       [](Rig& rig, End& a, End&) {
         rig.connect();
         Request first = a.request(IBV_WR_RDMA_WRITE, 64);
         Request too_long = a.request(IBV_WR_RDMA_WRITE, 600).flagged(IBV_SEND_INLINE);
         Request last = a.request(IBV_WR_RDMA_WRITE, 64);
         ibv_send_wr* refused;
         note_result(ibv_post_send(a.qp, first.linked(too_long.linked(last.linked())), &refused));
         note_either(refused == &too_long.wr, "second refused", "another refused");
         a.await_send();
         a.stay_quiet();
       }},
      {"RESET forgets what was posted, and the pair connects again", "quiet, SEND #16, RECV #1 of 64",
       [](Rig& rig, End& a, End& b) {
         rig.connect();
         for (int i = 0; i < 15; i++) a.post(IBV_WR_SEND, 64);
         a.move_to(IBV_QPS_RESET);
         b.move_to(IBV_QPS_RESET);
         a.stay_quiet();
         a.attributes.sq_psn = b.attributes.rq_psn = 5000;
         a.bring_up();
         b.bring_up();
         b.post_receive(64);
         a.post(IBV_WR_SEND, 64);
         a.await_send();
         b.await_receive();
       }},
  };
}

}  // namespace verbslab::test

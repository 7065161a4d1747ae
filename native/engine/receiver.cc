#include "engine/receiver.h"

#include <arpa/inet.h>

#include <algorithm>

#include "engine/buffers.h"
#include "engine/traits.h"

namespace verbslab {
namespace {

// A thread that also sends must not stay away from its send queues for long.
constexpr size_t kQueuesPerTurn = 16;

// A receive's id is its inbox and its place in the receive queue.
uint64_t id_of(uint64_t inbox, uint32_t place) { return inbox << 32 | place; }
uint32_t inbox_of(uint64_t id) { return id >> 32; }

uint64_t address_of(const QpSpec& qp, uint64_t id) {
  return qp.receive + uint64_t{static_cast<uint32_t>(id) % qp.receive_slots} * qp.receive_stride_bytes;
}

}  // namespace

Receiver::Receiver(const EngineSpec& spec, StopFlag& stop_flag)
    : spec_(spec), stop_flag_(stop_flag), received_(new Counter[spec.qps.size()]) {
  for (uint32_t index = 0; index < spec.qps.size(); index++) {
    const QpSpec& qp = spec.qps[index];
    if (qp.receive_depth == 0) continue;
    is_shared_ = qp.ibv->srq != nullptr;
    if (is_shared_) inbox_by_qp_number_[qp.ibv->qp_num] = inboxes_.size();
    inboxes_.push_back({&qp, index});
    if (queues_.empty() || queues_.back() != qp.ibv->recv_cq) queues_.push_back(qp.ibv->recv_cq);
  }
  queues_per_turn_ = std::min(queues_.size(), kQueuesPerTurn);
}

void Receiver::post_all() {
  for (size_t inbox = 0; inbox < inboxes_.size(); inbox++) {
    const uint32_t depth = inboxes_[inbox].qp->receive_depth;
    for (uint32_t place = 0; place < depth && !stop_flag_.is_set();) {
      int count = 0;
      while (count < kMostAtOnce && place < depth) describe(count++, id_of(inbox, place++));
      is_shared_ ? post<true>(0, count) : post<false>(0, count);
    }
  }
}

void Receiver::describe(int at, uint64_t id) {
  const QpSpec& qp = *inboxes_[inbox_of(id)].qp;
  const size_t keys = qp.local_keys.size();
  pieces_[at] = {address_of(qp, id), qp.receive_bytes,
                 qp.local_keys[keys == 1 ? 0 : static_cast<uint32_t>(id) % keys]};
  requests_[at] = {id, &requests_[at] + 1, &pieces_[at], qp.receive_bytes != 0};
}

template <bool kShared>
void Receiver::post(int from, int to) {
  ibv_qp* const qp = inboxes_[inbox_of(requests_[from].wr_id)].qp->ibv;
  requests_[to - 1].next = nullptr;
  ibv_recv_wr* refused;
  if (const int error = kShared ? ibv_post_srq_recv(qp->srq, &requests_[from], &refused)
                                : ibv_post_recv(qp, &requests_[from], &refused)) {
    stop_flag_.fail({Failure::Cause::kPostReceive, qp->qp_num, error});
  }
}

int Receiver::count_successes(int count) {
  if (count < 0) stop_flag_.fail({Failure::Cause::kPoll, 0, count});
  for (int i = 0; i < count; i++) {
    const ibv_wc& completion = completions_[i];
    if (completion.status == IBV_WC_SUCCESS) continue;
    const auto named = inbox_by_qp_number_.find(completion.qp_num);
    const uint32_t inbox = named == inbox_by_qp_number_.end() ? inbox_of(completion.wr_id) : named->second;
    const uint64_t succeeded = received(inboxes_[inbox].qp_index);
    stop_flag_.fail({Failure::Cause::kReceiveCompletion, completion.qp_num, completion.status,
                     completion.vendor_err, -1, succeeded});
    return i;
  }
  return count;
}

template <bool kShared>
void Receiver::digest_from(int count) {
  // Neighbouring completions of one receive queue are reposted in one call.
  int run_start = 0;
  for (int i = 0; i < count; i++) {
    const uint64_t id = completions_[i].wr_id;
    Inbox& inbox = inboxes_[kShared ? inbox_by_qp_number_.at(completions_[i].qp_num) : inbox_of(id)];
    if (spec_.validate) check(inbox, completions_[i]);
    received_[inbox.qp_index].add(1);
    describe(i, id);
    if (i + 1 < count && (kShared || inbox_of(completions_[i + 1].wr_id) == inbox_of(id))) continue;
    post<kShared>(run_start, i + 1);
    run_start = i + 1;
  }
}

template void Receiver::digest_from<false>(int);
template void Receiver::digest_from<true>(int);

void Receiver::check(Inbox& inbox, const ibv_wc& completion) {
  const QpSpec& qp = *inbox.qp;
  const TransportTraits& transport = traits_of(qp.ibv->qp_type);
  const uint32_t skip = std::min(transport.header_bytes, completion.byte_len);
  const uint32_t size = completion.byte_len - skip;
  const bool has_immediate = completion.wc_flags & IBV_WC_WITH_IMM;
  const bool written = completion.opcode == IBV_WC_RECV_RDMA_WITH_IMM;
  const int opcode = written         ? IBV_WR_RDMA_WRITE_WITH_IMM
                     : has_immediate ? IBV_WR_SEND_WITH_IMM
                                     : IBV_WR_SEND;
  if (has_immediate && ntohl(completion.imm_data) != size) {
    return stop_flag_.fail({Failure::Cause::kImmediate, qp.ibv->qp_num, ntohl(completion.imm_data), 0, opcode,
                            received(inbox.qp_index), size});
  }
  // A WRITE's slot may be in use again by now, so its initiator checks the bytes.
  if (written) return;

  const uint64_t address = address_of(*inboxes_[inbox_of(completion.wr_id)].qp, completion.wr_id) + skip;
  const uint64_t sequence = inbox.sends++;
  std::optional<payload::Mismatch> mismatch;
  if (!transport.is_reliable) {
    buffers::update(qp.gpu, address, size,
                    [&](uint8_t* data) { mismatch = payload::consume_tagged(data, size, qp.peer_key); });
  } else {
    mismatch = buffers::compare(qp.gpu, address, size, payload::seed_of(qp.peer_key, sequence, size));
  }
  if (mismatch)
    return stop_flag_.fail(Failure::of_mismatch(qp.ibv->qp_num, opcode, sequence, size, *mismatch));
  validated.add(1);
}

}  // namespace verbslab

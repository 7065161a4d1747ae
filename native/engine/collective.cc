#include "engine/collective.h"

#include <arpa/inet.h>

#include <algorithm>
#include <utility>

#include "engine/buffers.h"

namespace verbslab {
namespace {

// Immediate data: a chunk's number on its QP, or with kCreditBit how many chunks have arrived there.
constexpr uint32_t kCreditBit = 1u << 31, kLastBit = 1u << 30, kOddBit = 1u << 29, kCountMask = kOddBit - 1;
// A request's id is its QP's place in the spec, and this for a credit.
constexpr uint64_t kCreditId = uint64_t{1} << 32;
constexpr uint32_t kCreditsPerWindow = 4;
constexpr uint64_t kQueuedBehind = 3;

void add_once(std::vector<ibv_cq*>& queues, ibv_cq* queue) {
  if (std::find(queues.begin(), queues.end(), queue) == queues.end()) queues.push_back(queue);
}

// One more than there are slots, so that a validated chunk differs from the one that it overwrites.
uint32_t payload_of(const QpSpec& qp, uint64_t chunk) { return chunk % (qp.slots + 1); }

}  // namespace

Collective::Collective(const EngineSpec& spec, StopFlag& stop_flag)
    : Sender(spec, stop_flag),
      plan_(spec.collective),
      chunk_bytes_(spec.kinds.front().size_bytes),
      peers_(plan_.qp_order.size() / plan_.channels) {
  for (const QpSpec& qp : spec.qps) {
    links_.push_back({&qp, std::vector<InFlight>(qp.send_depth)});
    add_once(send_queues_, qp.ibv->send_cq);
    add_once(receive_queues_, qp.ibv->recv_cq);
    for (uint32_t i = 0; i < plan_.receive_depth && !stop_flag.is_set(); i++) post_receive(links_.size() - 1);
  }
  for (uint32_t number = 0; number < plan_.channels; number++) channels_.push_back({number});
  result_.sent = result_.sending_ns = result_.queued = result_.queued_ns =
      std::vector<uint64_t>(links_.size());
}

void Collective::begin(uint64_t) {
  const uint64_t now_ns = polled_at_ns_ = clock::now();
  recorder.begin(now_ns, spec_.buffer_ns == 0 ? now_ns : clock::kNever);
  stage_end_ns_ = now_ns + (is_measuring() ? plan_.window_ns : spec_.buffer_ns);
  begin_iteration(now_ns);
}

// Ranks have clocks of their own, and must still agree on the number of iterations. So each votes as an
// iteration begins, and its chunks pass on every vote that it has heard of. By the end, all have heard all.
void Collective::begin_iteration(uint64_t now_ns) {
  iteration_start_ns_ = now_ns;
  is_last_[iteration_ % 2] |= wants_last(now_ns);
  for (Channel& channel : channels_) channel = {channel.number};
}

bool Collective::wants_last(uint64_t now_ns) const {
  return now_ns >= stage_end_ns_ || (is_measuring() && result_.iterations + 1 == plan_.iterations);
}

bool Collective::steer() {
  if (outstanding() != 0 || stop_flag_.is_set()) return false;
  for (Channel& channel : channels_) {
    has_data(channel);
    if (channel.out.step != plan_.steps || channel.in.step != plan_.steps) return false;
  }
  notice_time(clock::now());
  if (is_measuring()) record_iteration(polled_at_ns_);
  if (std::exchange(is_last_[iteration_++ % 2], false)) end_stage();
  if (!finished()) begin_iteration(polled_at_ns_);
  return true;
}

void Collective::end_stage() {
  if (recorder.stage() == Stage::kWarmUp) {
    recorder.open_window(polled_at_ns_);
    polled_at_ns_ = clock::now();
    stage_end_ns_ = polled_at_ns_ + plan_.window_ns;
  } else if (is_measuring() && (turns_back() || spec_.buffer_ns != 0)) {
    recorder.open_cool_down(polled_at_ns_);
    stage_end_ns_ = polled_at_ns_ + spec_.buffer_ns;
  } else {
    recorder.end(polled_at_ns_);
    finish(result_.iterations == plan_.iterations ? WindowEnd::kCount : WindowEnd::kTime);
  }
}

void Collective::record_iteration(uint64_t now_ns) {
  const uint64_t took_ns = clock::elapsed(iteration_start_ns_, now_ns);
  result_.iterations++;
  result_.sum_ns += took_ns;
  result_.min_ns = std::min(result_.min_ns, took_ns);
  result_.max_ns = std::max(result_.max_ns, took_ns);
  result_.time_buckets[bucket_of(took_ns)]++;
}

// Peers are listed from the next rank round to the previous one, so a step's source mirrors its target.
uint32_t Collective::target_of(uint32_t step) const { return plan_.is_ring ? is_turned() : step; }

Collective::Link& Collective::link_of(const Channel& channel, uint32_t peer) {
  return links_[plan_.qp_order[peer * plan_.channels + channel.number]];
}

void Collective::advance(Position& position) const {
  if (++position.chunk == plan_.chunks) position = {position.step + 1, 0};
}

// Takes in what has arrived, and says whether the next chunk has what it waits for.
bool Collective::has_data(Channel& channel) {
  Position &in = channel.in, &out = channel.out;
  while (in.step != plan_.steps) {
    Link& link = link_of(channel, peers_ - 1 - target_of(in.step));
    if (link.consumed == link.arrived) break;
    link.consumed++;
    result_.validated += is_measuring() && spec_.validate;
    advance(in);
  }
  return out.step != plan_.steps &&
         (in.step >= out.step || (in.step + 1 == out.step && in.chunk > out.chunk));
}

bool Collective::post() {
  bool sent = false;
  for (Channel& channel : channels_) {
    while (has_data(channel) && !stop_flag_.is_set()) {
      Link& link = link_of(channel, target_of(channel.out.step));
      const bool has_room = link.sent - std::min(link.completed, link.credited) < link.qp->send_depth;
      if (!has_room && channel.ready_ns != clock::kNever) break;
      const uint64_t now_ns = clock::now();
      channel.ready_ns = std::min(channel.ready_ns, now_ns);
      if (!has_room) break;
      send_chunk(link, std::exchange(channel.ready_ns, clock::kNever), now_ns);
      advance(channel.out);
      sent = true;
    }
  }
  return sent;
}

void Collective::send_chunk(Link& link, uint64_t ready_ns, uint64_t now_ns) {
  const QpSpec& qp = *link.qp;
  const uint64_t offset = link.sent % qp.slots * qp.stride_bytes;
  const uint64_t source = spec_.validate ? qp.readable + uint64_t{payload_of(qp, link.sent)} * qp.stride_bytes
                                         : qp.source + offset;
  ibv_sge piece{source, chunk_bytes_, qp.local_keys[link.sent % qp.local_keys.size()]};
  ibv_send_wr request{};
  request.sg_list = &piece;
  request.num_sge = 1;
  request.imm_data =
      htonl((link.sent & kCountMask) | iteration_ % 2 * kOddBit | is_last_[iteration_ % 2] * kLastBit);
  request.wr.rdma = {qp.remote_exposed + offset, qp.remote_keys[link.sent % qp.remote_keys.size()]};
  if (!post_request(link, request)) return;
  link.in_flight[link.sent % qp.send_depth] = {ready_ns, now_ns, link.sent - link.completed >= kQueuedBehind};
  link.sent++;
  recorder.tally(&link - links_.data()).posted++;
  posted.add(1);
}

void Collective::grant_credit(Link& link) {
  const QpSpec& qp = *link.qp;
  if (link.credit_in_flight || (link.arrived - link.granted) * kCreditsPerWindow < qp.send_depth) return;
  ibv_sge nothing{qp.source, 0, qp.local_keys.front()};
  ibv_send_wr request{};
  request.wr_id = kCreditId;
  request.sg_list = &nothing;
  request.imm_data = htonl(kCreditBit | (link.arrived & kCountMask));
  request.wr.rdma = {qp.remote_exposed, qp.remote_keys.front()};
  link.credit_posted_ns = clock::now();
  link.credit_in_flight = post_request(link, request);
  link.granted = link.arrived;
}

bool Collective::post_request(Link& link, ibv_send_wr& request) {
  request.wr_id |= &link - links_.data();
  request.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
  request.send_flags = IBV_SEND_SIGNALED;
  ibv_send_wr* refused;
  const int error = ibv_post_send(link.qp->ibv, &request, &refused);
  if (error != 0) fail_post(link.qp->ibv, error, request.opcode);
  return error == 0;
}

void Collective::post_receive(uint32_t index) {
  ibv_qp* const qp = links_[index].qp->ibv;
  ibv_recv_wr request{index, nullptr, nullptr, 0}, *refused;
  if (const int error = ibv_post_recv(qp, &request, &refused)) {
    stop_flag_.fail({Failure::Cause::kPostReceive, qp->qp_num, error});
  }
}

int Collective::take(ibv_cq* queue) {
  const int count = ibv_poll_cq(queue, kPollBatch, completions_);
  if (count < 0) stop_flag_.fail({Failure::Cause::kPoll, 0, count});
  return std::max(count, 0);
}

bool Collective::poll() {
  bool found = false;
  for (ibv_cq* const queue : send_queues_) {
    const int count = take(queue);
    if (count != 0) notice_time(clock::now_after_loads());
    for (int i = 0; i < count; i++) on_sent(completions_[i]);
    found |= count != 0;
  }
  for (ibv_cq* const queue : receive_queues_) {
    const int count = take(queue);
    for (int i = 0; i < count && !stop_flag_.is_set(); i++) on_received(completions_[i]);
    found |= count != 0;
  }
  return found;
}

void Collective::on_sent(const ibv_wc& completion) {
  const uint32_t index = completion.wr_id;
  Link& link = links_[index];
  if (completion.status != IBV_WC_SUCCESS) {
    return fail_completion(completion, IBV_WR_RDMA_WRITE_WITH_IMM, link.completed);
  }
  if (completion.wr_id & kCreditId) {
    link.round_trip_ns = std::min(link.round_trip_ns, clock::elapsed(link.credit_posted_ns, polled_at_ns_));
    link.credit_in_flight = false;
    return grant_credit(link);
  }
  const InFlight chunk = link.in_flight[link.completed++ % link.qp->send_depth];
  Tally& tally = recorder.tally(index);
  tally.completed++;
  tally.record(clock::elapsed(chunk.posted_ns, polled_at_ns_), 1);
  completed.add(1);
  retired.add(1);

  // A link that waits half its time can still always have a chunk in flight, so the round trip is left out.
  const uint64_t earliest_ns =
      chunk.ready_ns + (link.round_trip_ns == clock::kNever ? 0 : link.round_trip_ns);
  const auto since = [&](uint64_t& last_ns) {
    return clock::elapsed(std::max(earliest_ns, std::exchange(last_ns, polled_at_ns_)), polled_at_ns_);
  };
  if (!is_measuring() && !is_turned()) return;
  const uint64_t sending_ns = since(link.completed_at_ns);
  result_.sent[index]++;
  result_.sending_ns[index] += sending_ns;
  result_.queued[index] += chunk.is_queued;
  result_.queued_ns[index] += chunk.is_queued * sending_ns;
  if (is_measuring()) result_.busy_ns += since(last_completion_ns_);
}

void Collective::on_received(const ibv_wc& completion) {
  Link& link = links_[completion.wr_id];
  if (completion.status != IBV_WC_SUCCESS) {
    return stop_flag_.fail({Failure::Cause::kReceiveCompletion, completion.qp_num, completion.status,
                            completion.vendor_err, -1, link.arrived});
  }
  post_receive(completion.wr_id);
  const uint32_t immediate = ntohl(completion.imm_data);
  if (immediate & kCreditBit) {
    link.credited += (immediate - link.credited) & kCountMask;
    return;
  }
  if (((immediate ^ link.arrived) & kCountMask) != 0 || completion.byte_len != chunk_bytes_) {
    return stop_flag_.fail({Failure::Cause::kImmediate, completion.qp_num, immediate & kCountMask, 0,
                            IBV_WR_RDMA_WRITE_WITH_IMM, link.arrived, completion.byte_len});
  }
  if (spec_.validate && !holds_its_bytes(link, completion)) return;
  is_last_[(immediate & kOddBit) != 0] |= (immediate & kLastBit) != 0;
  link.arrived++;
  grant_credit(link);
}

// The only place where the loop touches a payload. The slot cannot be written again before its credit.
bool Collective::holds_its_bytes(const Link& link, const ibv_wc& completion) {
  const QpSpec& qp = *link.qp;
  const uint64_t address = qp.exposed + link.arrived % qp.slots * qp.stride_bytes;
  const uint64_t seed = payload::seed_of_readable(qp.peer_key, payload_of(qp, link.arrived));
  const auto mismatch = buffers::compare(qp.gpu, address, chunk_bytes_, seed);
  if (mismatch) {
    stop_flag_.fail(Failure::of_mismatch(completion.qp_num, IBV_WR_RDMA_WRITE_WITH_IMM, link.arrived,
                                         chunk_bytes_, *mismatch));
  } else {
    validated.add(1);
  }
  return !mismatch;
}

}  // namespace verbslab

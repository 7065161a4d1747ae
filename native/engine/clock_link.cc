#include "engine/clock_link.h"

#include <sched.h>

#include <cstdlib>
#include <cstring>

#include "engine/clock.h"
#include "engine/payload.h"

namespace verbslab {
namespace {

constexpr int kExchangesPerRound = 16;
constexpr uint64_t kRoundGapNs = 250 * clock::kMillisecond;
constexpr uint64_t kLongestRoundNs = 250 * clock::kMillisecond;
constexpr uint64_t kAnswerDeadlineNs = 10 * clock::kSecond;
// The reference naps between rounds, and stays awake for this long once a member has woken it.
constexpr uint64_t kAlertNs = 200 * clock::kMicrosecond;
constexpr uint64_t kNapNs = clock::kMillisecond;

}  // namespace

ClockLink::ClockLink(ClockLinkSpec spec) : spec_(std::move(spec)) {
  if (spec_.verbs->attach_wakeup) spec_.verbs->attach_wakeup(spec_.queue_pairs.front()->recv_cq, &wakeup_);
  for (size_t index = 0; index < spec_.queue_pairs.size(); index++) expect(index);
}

void ClockLink::start() {
  if (thread_.joinable()) return;
  thread_ = std::thread([this] { spec_.is_reference ? answer_members() : follow_reference(); });
}

void ClockLink::stop() {
  stopped_.store(true);
  wakeup_.wake();
  if (thread_.joinable()) thread_.join();
}

ClockLink::Comparison ClockLink::comparison() const {
  const std::lock_guard lock(mutex_);
  Comparison result = comparison_;
  result.broken = broken_.load();
  return result;
}

uint64_t ClockLink::address(size_t index, bool inbound) const {
  return spec_.buffer + index * kBytesPerQueuePair + (inbound ? kBytesPerQueuePair / 2 : 0);
}

bool ClockLink::expect(size_t index) {
  ibv_sge piece{address(index, true), sizeof(uint64_t), spec_.key};
  ibv_recv_wr request{index, nullptr, &piece, 1}, *refused;
  if (ibv_post_recv(spec_.queue_pairs[index], &request, &refused) != 0) broken_.store(true);
  return !broken_.load();
}

bool ClockLink::send(size_t index) {
  ibv_sge piece{address(index, false), sizeof(uint64_t), spec_.key};
  ibv_send_wr request{}, *refused;
  request.wr_id = index;
  request.sg_list = &piece;
  request.num_sge = 1;
  request.opcode = IBV_WR_SEND;
  request.send_flags = IBV_SEND_SIGNALED;
  if (ibv_post_send(spec_.queue_pairs[index], &request, &refused) != 0) broken_.store(true);
  return !broken_.load();
}

bool ClockLink::next_completion(ibv_wc& completion, bool may_nap) {
  const uint32_t seen = wakeup_.count();
  const int count = ibv_poll_cq(spec_.queue_pairs.front()->recv_cq, 1, &completion);
  if (count < 0 || (count == 1 && completion.status != IBV_WC_SUCCESS)) broken_.store(true);
  if (count != 0) return !broken_.load();
  if (may_nap || spec_.verbs->attach_wakeup) {
    wakeup_.wait(seen, kNapNs);
  } else {
    sched_yield();
  }
  return false;
}

void ClockLink::answer_members() {
  for (uint64_t alert_until_ns = 0; !stopped_.load() && !broken_.load();) {
    ibv_wc completion;
    if (!next_completion(completion, clock::now() > alert_until_ns)) continue;
    if (completion.opcode != IBV_WC_RECV) continue;
    const uint64_t now_ns = clock::now_after_loads();
    std::memcpy(payload::at(address(completion.wr_id, false)), &now_ns, sizeof now_ns);
    if (expect(completion.wr_id)) send(completion.wr_id);
    alert_until_ns = now_ns + kAlertNs;
  }
}

bool ClockLink::exchange(int64_t& offset_ns, uint64_t& uncertainty_ns) {
  const uint64_t asked_ns = clock::now();
  uint64_t answered_ns = 0;
  if (!send(0)) return false;
  for (int awaited = 2; awaited != 0;) {
    const uint64_t waited_ns = clock::now() - asked_ns;
    if (waited_ns > kAnswerDeadlineNs) broken_.store(true);
    if (stopped_.load() || broken_.load()) return false;
    ibv_wc completion;
    if (!next_completion(completion, waited_ns > 2 * kNapNs)) continue;
    if (completion.opcode == IBV_WC_RECV) answered_ns = clock::now_after_loads();
    awaited--;
  }
  uint64_t reference_ns;
  std::memcpy(&reference_ns, payload::at(address(0, true)), sizeof reference_ns);
  uncertainty_ns = (answered_ns - asked_ns + 1) / 2;
  offset_ns = static_cast<int64_t>(reference_ns - asked_ns - uncertainty_ns);
  return expect(0);
}

void ClockLink::follow_reference() {
  while (!stopped_.load()) {
    int64_t best_offset_ns = 0, offset_ns;
    uint64_t best_uncertainty_ns = clock::kNever, uncertainty_ns;
    const uint64_t until_ns = clock::now() + kLongestRoundNs;
    for (int i = 0; i < kExchangesPerRound && (i < 2 || clock::now() < until_ns); i++) {
      if (!exchange(offset_ns, uncertainty_ns)) return;
      if (uncertainty_ns < best_uncertainty_ns)
        best_offset_ns = offset_ns, best_uncertainty_ns = uncertainty_ns;
    }
    {
      const std::lock_guard lock(mutex_);
      Comparison& last = comparison_;
      const uint64_t moved_ns = last.rounds == 0 ? 0 : std::llabs(best_offset_ns - last.offset_ns);
      last = {last.rounds + 1, best_offset_ns, std::max(last.worst_error_ns, moved_ns + best_uncertainty_ns)};
    }
    const uint32_t seen = wakeup_.count();
    if (!stopped_.load()) wakeup_.wait(seen, kRoundGapNs);
  }
}

}  // namespace verbslab

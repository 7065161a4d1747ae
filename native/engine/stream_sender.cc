#include "engine/stream_sender.h"

namespace verbslab {
namespace {

// A WR's id holds its stream, how many operations its completion stands for, and its sample's slot.
constexpr unsigned kFieldBits = 21;
constexpr uint64_t kFieldMask = (uint64_t{1} << kFieldBits) - 1;

uint64_t stream_wr_id(uint32_t stream, uint64_t operations) { return stream | operations << kFieldBits; }
uint32_t stream_of(uint64_t wr_id) { return wr_id & kFieldMask; }
uint32_t operations_of(uint64_t wr_id) { return wr_id >> kFieldBits & kFieldMask; }
uint32_t sample_of(uint64_t wr_id) { return wr_id >> 2 * kFieldBits; }

uint64_t even_share(uint64_t total, size_t parts, size_t part) {
  return total / parts + (part < total % parts);
}

}  // namespace

StreamSender::StreamSender(const EngineSpec& spec, StopFlag& stop_flag)
    : Sender(spec, stop_flag),
      wr_list_(spec.kinds.front(), spec.batch, true),
      sample_ns_(std::min(spec.max_outstanding / spec.signal_every + spec.qps.size(), kFieldMask) + 1),
      free_samples_(sample_ns_.size() - 1),
      random_(spec.seed) {
  std::iota(free_samples_.rbegin(), free_samples_.rend(), 1);
  for (const QpSpec& qp : spec.qps) {
    if (!qp.initiates) continue;
    const auto index = static_cast<uint32_t>(streams_.size());
    streams_.push_back({qp.ibv, qp.send_depth, 0, 0, index, false, 0, {qp, spec.kinds.front()}});
    cursors_.emplace_back(qp);
    is_direct_ &= DirectPoster::suits(qp, spec.kinds.front());
    if (cqs_.empty() || cqs_.back() != qp.ibv->send_cq) cqs_.push_back(qp.ibv->send_cq);
  }
  for (Stream& stream : streams_) {
    const uint64_t share = even_share(spec.max_outstanding, streams_.size(), stream.index);
    stream.room = std::min<uint64_t>(stream.room, share);
  }
  ready_.resize(streams_.size());
}

// As in perftest, each QP does its own part of a count. So its last WR is known, and can be signalled.
void StreamSender::on_resume() {
  tails_to_close_ = false;
  for (Stream& stream : streams_) {
    stream.quota = even_share(budget_, streams_.size(), stream.index);
    make_ready(stream);
  }
}

bool StreamSender::post() {
  if (!may_post(polled_at_ns_)) return tails_to_close_ && close_tails();
  const uint64_t budget = budget_;
  for (size_t i = 0; i < ready_count_; i++) {
    ready_[i]->is_ready = false;
    if (!refill(*ready_[i])) break;
  }
  ready_count_ = 0;
  return budget_ != budget;
}

[[gnu::always_inline]] inline bool StreamSender::refill(Stream& stream) {
  if (stream.quota == 0) return true;
  const uint32_t batch = spec_.batch;
  const uint32_t before_last = std::min<uint64_t>(stream.room, stream.quota - 1);
  if (!(batch == 1 ? post_on<Posts::kSingles>(stream, before_last)
                   : post_on<Posts::kBatches>(stream, before_last - before_last % batch)))
    return false;
  return stream.quota > std::min(stream.room, batch) || post_on<Posts::kLast>(stream, stream.quota);
}

template <StreamSender::Posts kPosts>
bool StreamSender::post_on(Stream& stream, uint32_t operations) {
  const KindSpec& kind = spec_.kinds.front();
  if (is_direct_) return post_with<kPosts>(DirectPoster(stream.target, kind), stream, operations);
  return post_with<kPosts>(ListPoster(stream.qp, cursors_[stream.index], wr_list_, kind), stream, operations);
}

template <StreamSender::Posts kPosts, typename Poster>
[[gnu::always_inline]] inline bool StreamSender::post_with(Poster&& poster, Stream& stream,
                                                           uint32_t operations) {
  const uint32_t batch = kPosts == Posts::kSingles ? 1 : kPosts == Posts::kLast ? operations : spec_.batch;
  const uint32_t signal_every = spec_.signal_every;
  for (uint32_t done = 0; done != operations; done += batch) {
    poster.start();
    // Each run of WRs ends where one is signalled, or with the batch.
    for (uint32_t left = batch, run; left != 0; left -= run) {
      run = kPosts == Posts::kSingles ? 1 : std::min(left, signal_every - stream.unsignalled);
      stream.unsignalled += run;
      const uint64_t wr_id = stream_wr_id(stream.index, stream.unsignalled);
      poster.label(wr_id, 0);
      for (uint32_t i = run; --i != 0;) poster.add();
      if (stream.unsignalled == signal_every || (kPosts == Posts::kLast && run == left)) {
        stream.unsignalled = 0;
        const bool timed = __builtin_expect(--until_sample_ == 0, 0);
        poster.label(timed ? wr_id | begin_sample() : wr_id, IBV_SEND_SIGNALED);
      }
      poster.add();
    }
    if (const int error = poster.finish(); __builtin_expect(error != 0, 0)) {
      count_posted(stream, done + poster.taken_before_error());
      fail_post(stream.qp, error, spec_.kinds.front().opcode);
      return false;
    }
  }
  count_posted(stream, operations);
  return true;
}

// The time is up. One more operation on each QP that has unsignalled WRs lets them drain. A window holds
// more than those, so a full one will have room after its next completion.
bool StreamSender::close_tails() {
  const uint64_t budget = budget_;
  tails_to_close_ = false;
  for (Stream& stream : streams_) {
    if (stream.unsignalled == 0) continue;
    if (stream.room == 0) {
      tails_to_close_ = true;
    } else if (!post_on<Posts::kLast>(stream, 1)) {
      break;
    }
  }
  return budget_ != budget;
}

// Returns what the timed WR adds to its id. The gaps are random, so as not to beat with the loop.
uint64_t StreamSender::begin_sample() {
  until_sample_ = (spec_.time_every + 1) / 2 + random_.below(spec_.time_every / 2 * 2 + 1);
  if (free_samples_.empty()) return 0;
  const uint64_t slot = free_samples_.back();
  free_samples_.pop_back();
  sample_ns_[slot] = clock::now();
  return slot << 2 * kFieldBits;
}

[[gnu::always_inline]] inline void StreamSender::count_posted(Stream& stream, uint32_t operations) {
  stream.room -= operations;
  stream.quota -= operations;
  recorder.tally(stream.index).posted += operations;
  posted.add(operations);
  budget_ -= operations;
}

// Stops at the first CQ that has anything, so that its QP is refilled at once.
bool StreamSender::poll() {
  for (size_t left = cqs_.size(); left != 0; left--) {
    const int count = ibv_poll_cq(cqs_[next_cq_], kPollBatch, completions_);
    if (count > 0) digest(count);
    if (count < 0) stop_flag_.fail({Failure::Cause::kPoll, 0, count});
    if (++next_cq_ == cqs_.size()) {
      next_cq_ = 0;
      const uint64_t before = std::exchange(completed_before_lap_, completed.get());
      saturation.note_look(completed_before_lap_ - before, count == kPollBatch, last_completion_ns_);
    }
    if (count != 0) return count > 0;
  }
  return false;
}

void StreamSender::digest(int count) {
  // The fence is worth its price only where a latency may be about to end.
  const bool timing = free_samples_.size() + 1 != sample_ns_.size();
  notice_time(last_completion_ns_ = timing ? clock::now_after_loads() : clock::now());
  uint64_t total = 0;
  for (const ibv_wc *run = completions_, *const end = run + count, *next; run != end; run = next) {
    const uint64_t wr_id = run->wr_id;
    Stream& stream = streams_[stream_of(wr_id)];
    if (__builtin_expect(run->status != IBV_WC_SUCCESS, 0)) {
      fail_completion(*run, spec_.kinds.front().opcode, stream.completed);
      break;
    }
    // Most completions are like the one before, and are counted together.
    for (next = run + 1; next != end && next->wr_id == wr_id && next->status == IBV_WC_SUCCESS;) next++;
    const uint32_t operations = operations_of(wr_id) * (next - run);
    Tally& tally = recorder.tally(stream.index);
    tally.completed += operations;
    stream.completed += operations;
    stream.room += operations;
    total += operations;
    make_ready(stream);
    if (const uint32_t slot = sample_of(wr_id)) {
      tally.record(clock::elapsed(sample_ns_[slot], polled_at_ns_), 1);
      free_samples_.push_back(slot);
    }
  }
  completed.add(total);
  retired.add(total);
}

}  // namespace verbslab

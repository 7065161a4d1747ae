// The fastest loop: one operation in closed loop, on any number of QPs. Each QP has a window of its own,
// which its completions refill. Every completion is checked and counted, and a sample of them is timed.
#pragma once

#include <numeric>
#include <utility>

#include "engine/posters.h"
#include "engine/random.h"
#include "engine/sender.h"

namespace verbslab {

class StreamSender final : public Sender {
 public:
  StreamSender(const EngineSpec& spec, StopFlag& stop_flag);

  bool post();
  bool poll();
  uint64_t next_due_ns() const { return clock::kNever; }

 private:
  struct alignas(64) Stream {
    ibv_qp* qp;
    // Operations that it may still post: before its next completion, and before its part of a count is done.
    uint32_t room;
    uint64_t quota;
    // Operations since its last signalled WR.
    uint32_t unsignalled;
    uint32_t index;
    bool is_ready;
    uint64_t completed;
    DirectPoster::Target target;
  };

  // kLast is a batch or less, whose last WR is signalled whether or not its turn has come.
  enum class Posts { kSingles, kBatches, kLast };

  void on_resume() override;
  void on_time_up() override { tails_to_close_ = true; }

  void make_ready(Stream& stream) {
    if (!std::exchange(stream.is_ready, true)) ready_[ready_count_++] = &stream;
  }
  bool refill(Stream& stream);
  template <Posts kPosts>
  bool post_on(Stream& stream, uint32_t operations);
  template <Posts kPosts, typename Poster>
  bool post_with(Poster&& poster, Stream& stream, uint32_t operations);
  bool close_tails();
  uint64_t begin_sample();
  void count_posted(Stream& stream, uint32_t operations);
  void digest(int count);

  std::vector<Stream> streams_;
  // Streams that have gained room, oldest first.
  std::vector<Stream*> ready_;
  size_t ready_count_ = 0;
  std::vector<ibv_cq*> cqs_;
  size_t next_cq_ = 0;
  uint64_t completed_before_lap_ = 0;
  bool is_direct_ = true;
  // For the ListPoster.
  WrList wr_list_;
  std::vector<Cursor> cursors_;
  // A stream's unsignalled WRs are known to be done only once a later one is.
  bool tails_to_close_ = false;

  // When each timed WR was posted. Slot 0 stands for none.
  std::vector<uint64_t> sample_ns_;
  std::vector<uint32_t> free_samples_;
  uint32_t until_sample_ = 1;
  Random random_;
  alignas(64) ibv_wc completions_[kPollBatch];
};

}  // namespace verbslab

// Bytes on their way into one socket. Frames and small payloads are copied; large payloads are borrowed,
// and go to the kernel straight from registered memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "tcp/wire.h"

namespace verbslab::tcp {

class Outbox {
 public:
  // A payload up to this size is always copied, so its memory is free at once.
  static constexpr uint32_t kCopyBytes = kMtuBytes;

  bool empty() const { return waiting_bytes_ == 0; }
  size_t waiting_bytes() const { return waiting_bytes_; }
  size_t copied_bytes() const { return copies_.size(); }
  // Whether there is enough for one system call.
  bool full() const { return waiting_bytes_ >= 4 * kSegmentBytes || copies_.size() >= kSegmentBytes; }

  void add(const Hello& hello) { copy(&hello, sizeof hello); }
  void add(const Frame& frame, const uint8_t* payload = nullptr);

  // Writes what the socket will take. False if the connection has failed.
  bool write_to(int fd);
  // Copies all that is borrowed, whose owner is about to get it back.
  void stop_borrowing();

 private:
  struct Piece {
    const uint8_t* borrowed;  // or null, for the bytes of copies_
    size_t offset, size;
  };

  void copy(const void* bytes, size_t size);
  const uint8_t* start_of(const Piece& piece) const {
    return (piece.borrowed ? piece.borrowed : copies_.data()) + piece.offset;
  }

  std::vector<uint8_t> copies_;
  std::vector<Piece> pieces_;
  size_t next_piece_ = 0, waiting_bytes_ = 0;
};

}  // namespace verbslab::tcp

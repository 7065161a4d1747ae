#include "tcp/outbox.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <iterator>

namespace verbslab::tcp {

void Outbox::copy(const void* bytes, size_t size) {
  if (pieces_.empty() || pieces_.back().borrowed) pieces_.push_back({nullptr, copies_.size(), 0});
  const auto* first = static_cast<const uint8_t*>(bytes);
  copies_.insert(copies_.end(), first, first + size);
  pieces_.back().size += size;
  waiting_bytes_ += size;
}

void Outbox::add(const Frame& frame, const uint8_t* payload) {
  copy(&frame, sizeof frame);
  if (frame.payload_bytes > kCopyBytes) {
    pieces_.push_back({payload, 0, frame.payload_bytes});
    waiting_bytes_ += frame.payload_bytes;
  } else if (frame.payload_bytes > 0) {
    copy(payload, frame.payload_bytes);
  }
}

bool Outbox::write_to(int fd) {
  iovec parts[256];
  msghdr message{};
  message.msg_iov = parts;
  message.msg_iovlen = std::min(std::size(parts), pieces_.size() - next_piece_);
  for (size_t i = 0; i < message.msg_iovlen; i++) {
    const Piece& piece = pieces_[next_piece_ + i];
    parts[i] = {const_cast<uint8_t*>(start_of(piece)), piece.size};
  }
  const ssize_t written = sendmsg(fd, &message, MSG_NOSIGNAL);
  if (written < 0) return errno == EAGAIN || errno == EINTR;

  waiting_bytes_ -= written;
  for (size_t left = written; left > 0;) {
    Piece& piece = pieces_[next_piece_];
    const size_t gone = std::min(left, piece.size);
    piece.offset += gone;
    piece.size -= gone;
    left -= gone;
    if (piece.size == 0) next_piece_++;
  }
  if (empty()) {
    copies_.clear();
    pieces_.clear();
    next_piece_ = 0;
  }
  return true;
}

void Outbox::stop_borrowing() {
  const auto borrows = [](const Piece& piece) { return piece.borrowed != nullptr; };
  if (std::none_of(pieces_.begin() + next_piece_, pieces_.end(), borrows)) return;
  Outbox owned;
  for (size_t i = next_piece_; i < pieces_.size(); i++) owned.copy(start_of(pieces_[i]), pieces_[i].size);
  *this = std::move(owned);
}

}  // namespace verbslab::tcp

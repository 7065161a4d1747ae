#include "tcp/link.h"

#include <sys/socket.h>

#include <algorithm>
#include <cstring>

namespace verbslab::tcp {
namespace {

// From this size on, a system call of its own costs a payload less than a copy does.
constexpr uint32_t kDirectBytes = 16 << 10;
constexpr size_t kBytesPerTurn = 8 * kSegmentBytes;

bool same_in_constant_time(const Secret& a, const Secret& b) {
  volatile uint8_t difference = 0;
  for (size_t i = 0; i < a.size(); i++) difference = difference | (a[i] ^ b[i]);
  return difference == 0;
}

// Whoever sees the last byte also sees those before it.
void copy_in_order(uint8_t* to, const uint8_t* from, size_t size) {
  std::memcpy(to, from, size - 1);
  __atomic_store_n(to + size - 1, from[size - 1], __ATOMIC_RELEASE);
}

}  // namespace

Link::Link(uint64_t id, Descriptor connection, Peer* dialled)
    : id(id), socket(std::move(connection)), dialled(dialled), stranger(!dialled), broken(socket.fd() < 0) {
  if (dialled) remote = dialled->endpoint;
}

size_t Link::read_into(uint8_t* direct, size_t direct_bytes, uint8_t* scratch, size_t scratch_bytes) {
  iovec parts[] = {{direct, direct_bytes}, {scratch, scratch_bytes}};
  msghdr message{};
  message.msg_iov = parts;
  message.msg_iovlen = 2;
  const ssize_t size =
      direct ? recvmsg(socket.fd(), &message, 0) : recv(socket.fd(), scratch, scratch_bytes, 0);
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) broken = true;
  return std::max<ssize_t>(size, 0);
}

void Link::receive_hello(const Secret& secret) {
  auto* rest = reinterpret_cast<uint8_t*>(&hello_) + header_bytes_;
  header_bytes_ += read_into(nullptr, 0, rest, sizeof hello_ - header_bytes_);
  if (header_bytes_ < sizeof hello_) return;
  header_bytes_ = 0;
  remote = {hello_.gid, hello_.lid};
  stranger = !same_in_constant_time(hello_.secret, secret) || hello_.magic != Hello::kMagic ||
             hello_.version != Hello::kVersion;
  broken = stranger;
}

uint8_t* Link::payload_place(Traffic& traffic) {
  const Place place = wanted_ ? traffic.admit(*this, frame_) : std::nullopt;
  wanted_ = place.has_value();
  return place && *place ? *place + landed_bytes_ : nullptr;
}

void Link::receive(Traffic& traffic, std::vector<uint8_t>& scratch) {
  for (size_t total = 0; total < kBytesPerTurn && !broken && !congested();) {
    const bool in_payload = header_bytes_ == sizeof frame_;
    uint8_t* direct = in_payload && expect_large_ ? payload_place(traffic) : nullptr;
    // The kernel copies in no set order, so the last byte goes by way of the scratch buffer.
    const size_t direct_bytes = direct ? frame_.payload_bytes - landed_bytes_ - 1 : 0;
    const size_t scratch_bytes = expect_large_ && wanted_ ? 8 * sizeof frame_ : scratch.size();
    const size_t size = read_into(direct, direct_bytes, scratch.data(), scratch_bytes);
    if (size == 0) return;
    heard_this_tick = ever_heard = true;
    landed_bytes_ += std::min(size, direct_bytes);
    if (size > direct_bytes) parse(traffic, scratch.data(), size - direct_bytes);
    if (size < direct_bytes + scratch_bytes) return;
    total += size;
  }
}

void Link::parse(Traffic& traffic, const uint8_t* bytes, size_t size) {
  for (const uint8_t* const end = bytes + size; bytes < end;) {
    if (header_bytes_ < sizeof frame_) {
      const size_t part = std::min<size_t>(end - bytes, sizeof frame_ - header_bytes_);
      std::memcpy(reinterpret_cast<uint8_t*>(&frame_) + header_bytes_, bytes, part);
      bytes += part;
      header_bytes_ += part;
      if (header_bytes_ < sizeof frame_) return;
      if (!frame_.well_formed() || frame_.is_request() == (dialled != nullptr)) {
        broken = true;
        return;
      }
      landed_bytes_ = 0;
      wanted_ = frame_.kind != Kind::kAlive;
      expect_large_ = frame_.payload_bytes >= kDirectBytes;
    }
    const size_t part = std::min<size_t>(end - bytes, frame_.payload_bytes - landed_bytes_);
    uint8_t* place = payload_place(traffic);
    if (place && part > 0) copy_in_order(place, bytes, part);
    bytes += part;
    landed_bytes_ += part;
    if (landed_bytes_ < frame_.payload_bytes) return;
    header_bytes_ = 0;
    if (wanted_) traffic.deliver(*this, frame_);
  }
}

void Link::transmit(Traffic& traffic) {
  if (outbox.empty()) {
    while (!turns.empty() && !outbox.full()) traffic.take_turn(*this, turns.pop());
  }
  if (outbox.empty()) return;
  spoke_this_tick = true;
  if (!outbox.write_to(socket.fd())) broken = true;
  writable = outbox.empty();
}

}  // namespace verbslab::tcp

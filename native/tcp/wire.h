// What two tcp devices say to each other. The device that dials sends a Hello and then requests; the
// other sends replies. Numbers are in host order: a peer of the other order fails the Hello's magic.
#pragma once

#include <cstdint>

#include "tcp/device.h"

namespace verbslab::tcp {

constexpr uint32_t kMaxMessageBytes = 1u << 30;
// Queue pairs that share a socket take turns of this size.
constexpr uint32_t kSegmentBytes = 128 << 10;
constexpr uint32_t kMtuBytes = 4096;
constexpr uint32_t k24Bits = 0xffffff;

struct Hello {
  static constexpr uint32_t kMagic = 0x56'4c'54'50;
  static constexpr uint16_t kVersion = 1;

  uint32_t magic;
  uint16_t version;
  uint16_t lid;  // the dialler's, as is the GID
  std::array<uint8_t, 16> gid;
  Secret secret;  // the listener's
};

enum class Kind : uint8_t {
  // Requests.
  kSend,
  kWrite,
  kRead,
  kDatagram,
  // Replies. The first two acknowledge every message before their PSN.
  kReadData,
  kAck,
  // These concern the oldest message that is not acknowledged.
  kNotReady,  // no receive is posted
  kRefused,   // an adapter would have dropped it in silence
  kAccessError,
  kInvalidRequest,
  kOperationError,
  // Bytes are arriving, but nothing else is due in reply.
  kAlive,
};

struct Frame {
  static constexpr uint8_t kImmediate = 1, kSolicited = 2;

  Kind kind;
  uint8_t flags;
  uint16_t rnr_timer;
  uint32_t destination_qp;
  uint32_t source_qp;
  uint32_t psn;  // counts messages
  // Rises whenever the requester starts again. Replies echo it, so that stale ones can be told.
  uint32_t attempt;
  uint32_t message_bytes;
  uint32_t offset;
  uint32_t payload_bytes;  // these follow the frame
  uint64_t address;
  uint32_t key;  // the rkey, or a datagram's Q_Key
  uint32_t immediate;

  bool is_request() const { return kind <= Kind::kDatagram; }
  bool ends_message() const { return offset + payload_bytes == message_bytes; }

  bool well_formed() const {
    if (kind > Kind::kAlive || message_bytes > kMaxMessageBytes) return false;
    if (payload_bytes > kSegmentBytes || uint64_t{offset} + payload_bytes > message_bytes) return false;
    if (kind == Kind::kDatagram) return payload_bytes == message_bytes && payload_bytes <= kMtuBytes;
    if (kind == Kind::kSend || kind == Kind::kWrite || kind == Kind::kReadData) return true;
    return offset == 0 && payload_bytes == 0;
  }

  Frame reply(Kind reply_kind) const {
    Frame frame{};
    frame.kind = reply_kind;
    frame.destination_qp = source_qp;
    frame.source_qp = destination_qp;
    frame.psn = psn;
    frame.attempt = attempt;
    return frame;
  }
};

static_assert(sizeof(Hello) == 40 && sizeof(Frame) == 48, "padding would go on the wire");

}  // namespace verbslab::tcp

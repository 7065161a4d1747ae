// Listening and dialling, and the mapping between socket addresses and a GID with a LID.
#pragma once

#include <infiniband/verbs.h>

#include <array>
#include <cstdint>
#include <string>
#include <tuple>

#include "tcp/descriptor.h"

namespace verbslab::tcp {

struct Endpoint {
  std::array<uint8_t, 16> gid{};
  uint16_t lid = 0;

  static Endpoint of(const ibv_gid& gid, uint16_t lid);
  ibv_gid verbs_gid() const;
  bool operator==(const Endpoint& other) const { return lid == other.lid && gid == other.gid; }
  bool operator<(const Endpoint& other) const { return std::tie(lid, gid) < std::tie(other.lid, other.gid); }
};

// Every socket that it gives is non-blocking.
class Listener {
 public:
  // Throws std::system_error.
  explicit Listener(const std::string& address);

  int fd() const { return socket_.fd(); }
  const Endpoint& endpoint() const { return endpoint_; }

  // Both give a descriptor of -1 on failure. A dialled socket may still be connecting.
  Descriptor accept() const;
  Descriptor dial(const Endpoint& peer) const;

 private:
  Descriptor socket_;
  Endpoint endpoint_;
  uint32_t ipv6_scope_ = 0;
};

}  // namespace verbslab::tcp

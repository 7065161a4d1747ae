#include "tcp/sockets.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>

#include "tcp/wire.h"

namespace verbslab::tcp {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;
constexpr int kBacklog = 4096;
constexpr uint8_t kIpv4Prefix[12] = {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

union SocketAddress {
  sockaddr_in6 v6;
  sockaddr_in v4;
  sockaddr any;
};

Descriptor listen_on(const std::string& text) {
  addrinfo hints{}, *found = nullptr;
  hints.ai_flags = AI_NUMERICHOST;
  hints.ai_socktype = SOCK_STREAM;
  if (getaddrinfo(text.c_str(), nullptr, &hints, &found) != 0) {
    throw std::system_error(EINVAL, std::generic_category(), '"' + text + "\" is not an IP address");
  }
  SocketAddress address{};
  std::memcpy(&address, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);

  const std::string action = "could not listen on " + text;
  Descriptor listener(checked(socket(address.any.sa_family, SOCK_STREAM | kSocketFlags, 0), action.c_str()));
  checked(bind(listener.fd(), &address.any, sizeof address), action.c_str());
  checked(listen(listener.fd(), kBacklog), action.c_str());
  return listener;
}

Descriptor tuned(Descriptor connection) {
  if (connection.fd() < 0) return connection;
  const int on = 1;
  setsockopt(connection.fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  // What waits in the kernel can no longer take turns with other queue pairs.
  const int unsent_bytes = 2 * kSegmentBytes;
  setsockopt(connection.fd(), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent_bytes, sizeof unsent_bytes);
  return connection;
}

}  // namespace

Endpoint Endpoint::of(const ibv_gid& gid, uint16_t lid) {
  Endpoint endpoint{{}, lid};
  std::memcpy(endpoint.gid.data(), gid.raw, sizeof gid.raw);
  return endpoint;
}

ibv_gid Endpoint::verbs_gid() const {
  ibv_gid result;
  std::memcpy(result.raw, gid.data(), sizeof result.raw);
  return result;
}

Listener::Listener(const std::string& text) : socket_(listen_on(text)) {
  SocketAddress address{};
  socklen_t size = sizeof address;
  checked(getsockname(fd(), &address.any, &size), "getsockname");
  if (address.any.sa_family == AF_INET) {
    std::memcpy(endpoint_.gid.data(), kIpv4Prefix, sizeof kIpv4Prefix);
    std::memcpy(&endpoint_.gid[sizeof kIpv4Prefix], &address.v4.sin_addr, sizeof address.v4.sin_addr);
    endpoint_.lid = ntohs(address.v4.sin_port);
  } else {
    std::memcpy(endpoint_.gid.data(), &address.v6.sin6_addr, sizeof address.v6.sin6_addr);
    endpoint_.lid = ntohs(address.v6.sin6_port);
    ipv6_scope_ = address.v6.sin6_scope_id;
  }
}

Descriptor Listener::accept() const {
  return tuned(Descriptor(accept4(fd(), nullptr, nullptr, kSocketFlags)));
}

Descriptor Listener::dial(const Endpoint& peer) const {
  SocketAddress address{};
  if (std::memcmp(peer.gid.data(), kIpv4Prefix, sizeof kIpv4Prefix) == 0) {
    address.v4.sin_family = AF_INET;
    address.v4.sin_port = htons(peer.lid);
    std::memcpy(&address.v4.sin_addr, &peer.gid[sizeof kIpv4Prefix], sizeof address.v4.sin_addr);
  } else {
    address.v6.sin6_family = AF_INET6;
    address.v6.sin6_port = htons(peer.lid);
    address.v6.sin6_scope_id = ipv6_scope_;
    std::memcpy(&address.v6.sin6_addr, peer.gid.data(), sizeof address.v6.sin6_addr);
  }
  Descriptor connection = tuned(Descriptor(socket(address.any.sa_family, SOCK_STREAM | kSocketFlags, 0)));
  if (connect(connection.fd(), &address.any, sizeof address) < 0 && errno != EINPROGRESS) return Descriptor();
  return connection;
}

}  // namespace verbslab::tcp

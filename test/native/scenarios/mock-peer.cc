#include "mock-peer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <stdexcept>

#include "tcp/sockets.h"

namespace verbslab::test {
namespace {

using tcp::checked;

tcp::Descriptor new_socket() { return tcp::Descriptor(checked(socket(AF_INET, SOCK_STREAM, 0), "socket")); }

sockaddr_in loopback(uint16_t port) { return {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}}; }

}  // namespace

tcp::Hello hello_from(const Address& dialler, const Address& listener) {
  const auto from = tcp::Endpoint::of(dialler.gid, dialler.lid);
  return {tcp::Hello::kMagic, tcp::Hello::kVersion, from.lid, from.gid, listener.secret};
}

Wire::Wire(tcp::Descriptor socket) : socket_(std::move(socket)) {
  const int on = 1;
  setsockopt(socket_.fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

Wire Wire::to(const Address& device) {
  tcp::Descriptor socket = new_socket();
  const sockaddr_in target = loopback(device.lid);
  checked(connect(socket.fd(), reinterpret_cast<const sockaddr*>(&target), sizeof target), "connect");
  return Wire(std::move(socket));
}

void Wire::send(const void* bytes, size_t size) const { ::send(socket_.fd(), bytes, size, MSG_NOSIGNAL); }

void Wire::stop_sending() const { shutdown(socket_.fd(), SHUT_WR); }

ssize_t Wire::receive(void* bytes, size_t size, int ms) const {
  if (!readable_within_ms(socket_.fd(), ms)) return 0;
  const ssize_t received = recv(socket_.fd(), bytes, size, 0);
  return received > 0 ? received : -1;
}

bool Wire::closes(int ms) const {
  char bytes[1 << 16];
  ssize_t size;
  do size = receive(bytes, sizeof bytes, ms);
  while (size > 0);
  return size < 0;
}

ClosedPort::ClosedPort() : socket_(new_socket()) {
  sockaddr_in local = loopback(0);
  socklen_t size = sizeof local;
  checked(bind(socket_.fd(), reinterpret_cast<sockaddr*>(&local), size), "bind");
  checked(getsockname(socket_.fd(), reinterpret_cast<sockaddr*>(&local), &size), "getsockname");
  address.lid = ntohs(local.sin_port);
  address.gid.raw[10] = address.gid.raw[11] = 0xff;
  std::memcpy(&address.gid.raw[12], &local.sin_addr, sizeof local.sin_addr);
}

MockPeer::MockPeer() { checked(listen(socket_.fd(), 16), "listen"); }

Wire MockPeer::accept() const {
  if (!readable_within_ms(socket_.fd(), kPatienceMs)) throw std::runtime_error("the device did not dial");
  return Wire(tcp::Descriptor(checked(::accept(socket_.fd(), nullptr, nullptr), "accept")));
}

}  // namespace verbslab::test

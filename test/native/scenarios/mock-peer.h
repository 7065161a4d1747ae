// Bare sockets on IPv4 loopback, with which a test plays the peer of a tcp device that it has opened.
#pragma once

#include "rig.h"
#include "tcp/descriptor.h"
#include "tcp/wire.h"

namespace verbslab::test {

tcp::Hello hello_from(const Address& dialler, const Address& listener);

class Wire {
 public:
  explicit Wire(tcp::Descriptor socket);
  static Wire to(const Address& device);

  // What the device no longer takes is lost.
  void send(const void* bytes, size_t size) const;
  void stop_sending() const;
  // Gives 0 if nothing came in time, and -1 once the device has closed.
  ssize_t receive(void* bytes, size_t size, int ms) const;
  // Discards what comes, until the device closes or is silent for `ms`.
  bool closes(int ms = kPatienceMs) const;

 private:
  tcp::Descriptor socket_;
};

// A port that is ours, and refuses connections.
class ClosedPort {
 public:
  ClosedPort();

  Address address{};

 protected:
  tcp::Descriptor socket_;
};

class MockPeer : public ClosedPort {
 public:
  MockPeer();
  Wire accept() const;
};

}  // namespace verbslab::test

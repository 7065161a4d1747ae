// The tcp device: verbs semantics over sockets, with a progress thread in the adapter's place.
//
// It has one port. Its one GID is the IP address that it listens on (IPv4-mapped where that is IPv4), and
// its LID is the TCP port. So an address handle needs is_global, grh.dgid and dlid.
#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "verbs/table.h"

namespace verbslab::tcp {

using Secret = std::array<uint8_t, 16>;

// Listens on a free port of the given numeric address. Throws std::system_error.
OpenedDevice open(const std::string& address);

// Random for each opened device. A connection that does not present it is dropped.
Secret secret_of(ibv_context* context);

// Must precede any queue pair or address handle that names this peer. Repeats are harmless.
void add_peer(ibv_context* context, const ibv_gid& gid, uint16_t lid, const Secret& secret);

}  // namespace verbslab::tcp

// Connects QPs through RDMA CM. They stay ours: the CM is given only their numbers, and tells us their
// attributes.
#pragma once

#include <array>
#include <atomic>
#include <map>
#include <string>
#include <vector>

#include "verbs/rdma_cm_api.h"
#include "verbs/table.h"

namespace verbslab::cm {

using Secret = std::array<uint8_t, 16>;

// One end of a connection. agent/addon.ts describes the same fields.
struct Connection {
  ibv_qp* qp = nullptr;
  // Whether this end asks for the connection, or waits to be asked.
  bool active = false;
  std::string peer_address;
  uint16_t peer_port = 0;
  Secret peer_secret{};
  uint32_t remote_number = 0;
  // Upper bounds on the CM's path, and what the CM has no say in. 0 leaves the last two to the CM.
  uint32_t mtu_bytes = 0;
  uint8_t type_of_service = 0, initiator_depth = 0, responder_depth = 0;
  uint8_t timeout = 0, min_rnr_timer = 0, retries = 0, rnr_retries = 0, service_level = 0;
  uint32_t flow_label = 0;

  // Set when it has ended. On iWARP the path has no attributes.
  bool established = false;
  std::string failure;
  ibv_qp_attr path{};
  int path_mask = 0;
  uint16_t pkey_index = 0;
  Id* id = nullptr;
};

class Connector {
 public:
  // Listens on a free port of the numeric address, which must be the device's. Throws std::system_error, or
  // std::runtime_error if librdmacm cannot be loaded.
  Connector(OpenedDevice device, const std::string& address, const Secret& secret);
  // Ends the connections. On iWARP that fails their QPs, at both ends.
  ~Connector() { close(); }
  Connector(const Connector&) = delete;
  Connector& operator=(const Connector&) = delete;

  uint16_t port() const;
  // Call it once, while the peers do the same. It stops listening and returns when each has been established
  // or has failed, or when nothing has happened for `patience_ms`.
  void connect(std::vector<Connection>& connections, int patience_ms);
  // From any thread. connect() then returns soon.
  void give_up() { given_up_ = true; }

 private:
  void close();
  Id* new_id(void* context);
  void check_device(const Id* id) const;
  void begin(Connection& connection);
  Connection* asked_for(const Event& request);
  void advance(Connection& connection, const Event& event);
  void move(Connection& connection, ibv_qp_state state);

  const OpenedDevice device_;
  const Secret secret_;
  sockaddr_storage address_;
  Channel* channel_ = nullptr;
  Id* listener_ = nullptr;
  std::vector<Id*> ids_;
  std::atomic<bool> given_up_{false};
  // Those that wait to be asked, by their QPs' numbers.
  std::map<uint32_t, Connection*> waiting_;
};

}  // namespace verbslab::cm

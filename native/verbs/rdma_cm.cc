#include "verbs/rdma_cm.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>

#include "verbs/shared_library.h"

namespace verbslab::cm {
namespace {

constexpr int kResolveMs = 4000;
// The kernel drops requests beyond a listener's backlog, which it caps at this.
constexpr int kBacklog = 1024;
constexpr size_t kMostAsking = 16;

// A request's private data: who may ask, and for which QP.
struct Greeting {
  Secret secret;
  uint32_t wanted_number, own_number;
};

struct Calls {
#define DECLARE(symbol, Result, parameters) Result(*symbol) parameters;
  VERBSLAB_CM_CALLS(DECLARE)
#undef DECLARE

  Calls() {
    const SharedLibrary library("a librdmacm that can connect others' QPs", "VERBSLAB_LIBRDMACM",
                                {"librdmacm.so.1"});
#define REQUIRED(symbol, Result, parameters) library.required(symbol, #symbol);
    VERBSLAB_CM_CALLS(REQUIRED)
#undef REQUIRED
  }
};

const Calls& calls() {
  static const Calls loaded;
  return loaded;
}

void check(int result, const char* call) {
  if (result != 0) throw std::system_error(result > 0 ? result : errno, std::generic_category(), call);
}

sockaddr_storage socket_address(const std::string& address, uint16_t port) {
  addrinfo wish{}, *found;
  wish.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
  if (const int error = getaddrinfo(address.c_str(), std::to_string(port).c_str(), &wish, &found))
    throw std::runtime_error(address + ": " + gai_strerror(error));
  sockaddr_storage result{};
  std::memcpy(&result, found->ai_addr, found->ai_addrlen);
  freeaddrinfo(found);
  return result;
}

sockaddr* plain(sockaddr_storage& address) { return reinterpret_cast<sockaddr*>(&address); }

Parameters parameters_of(const Connection& connection) {
  Parameters parameters{};
  parameters.responder_resources = connection.responder_depth;
  parameters.initiator_depth = connection.initiator_depth;
  parameters.retry_count = connection.retries;
  parameters.rnr_retry_count = connection.rnr_retries;
  parameters.srq = connection.qp->srq != nullptr;
  parameters.qp_num = connection.qp->qp_num;
  return parameters;
}

// A negative status is an errno. A positive one is the peer's reason for a rejection.
std::string in_words(const Event& event) {
  const std::string name = calls().rdma_event_str(event.event);
  if (event.status < 0) return name + ": " + std::generic_category().message(-event.status);
  return event.status == 0 ? name : name + ": reason " + std::to_string(event.status);
}

bool has_ended(const Connection& connection) { return connection.established || !connection.failure.empty(); }

}  // namespace

Connector::Connector(OpenedDevice device, const std::string& address, const Secret& secret)
    : device_(device), secret_(secret), address_(socket_address(address, 0)) {
  channel_ = calls().rdma_create_event_channel();
  check(channel_ ? 0 : -1, "rdma_create_event_channel");
  try {
    listener_ = new_id(nullptr);
    check(calls().rdma_bind_addr(listener_, plain(address_)), "rdma_bind_addr");
    check_device(listener_);
    check(calls().rdma_listen(listener_, kBacklog), "rdma_listen");
  } catch (...) {
    close();
    throw;
  }
}

void Connector::close() {
  for (Id* id : ids_) calls().rdma_destroy_id(id);
  calls().rdma_destroy_event_channel(channel_);
}

uint16_t Connector::port() const { return ntohs(calls().rdma_get_src_port(listener_)); }

Id* Connector::new_id(void* context) {
  Id* id;
  check(calls().rdma_create_id(channel_, &id, context, kPortSpaceTcp), "rdma_create_id");
  return ids_.emplace_back(id);
}

// The kernel picks the adapter by the address. With another adapter's attributes, a QP would test the wrong
// path.
void Connector::check_device(const Id* id) const {
  const std::string ours = device_.context->device->name;
  const std::string taken = id->verbs ? id->verbs->device->name : "no adapter";
  if (taken != ours)
    throw std::runtime_error("the kernel takes the address to " + taken + ", not to " + ours);
}

void Connector::begin(Connection& connection) {
  connection.id = new_id(&connection);
  if (connection.type_of_service != 0) {
    check(calls().rdma_set_option(connection.id, kOptionLevelId, kOptionTos, &connection.type_of_service, 1),
          "rdma_set_option");
  }
  sockaddr_storage own = address_, peer = socket_address(connection.peer_address, connection.peer_port);
  check(calls().rdma_resolve_addr(connection.id, plain(own), plain(peer), kResolveMs), "rdma_resolve_addr");
}

// Null for a request from anyone but the peer that the leader named.
Connection* Connector::asked_for(const Event& request) {
  Greeting greeting;
  if (request.conn.private_data_len < sizeof greeting) return nullptr;
  std::memcpy(&greeting, request.conn.private_data, sizeof greeting);
  const auto found = waiting_.find(ntohl(greeting.wanted_number));
  if (greeting.secret != secret_ || found == waiting_.end()) return nullptr;
  Connection* const connection = found->second;
  if (ntohl(greeting.own_number) != connection->remote_number) return nullptr;
  waiting_.erase(found);
  return connection;
}

void Connector::move(Connection& connection, ibv_qp_state state) {
  ibv_qp_attr attributes{};
  attributes.qp_state = state;
  int mask;
  check(calls().rdma_init_qp_attr(connection.id, &attributes, &mask), "rdma_init_qp_attr");
  // The mask says which of these count.
  attributes.qp_access_flags |= IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ;
  while (attributes.path_mtu > IBV_MTU_256 && (128u << attributes.path_mtu) > connection.mtu_bytes)
    attributes.path_mtu = static_cast<ibv_mtu>(attributes.path_mtu - 1);
  attributes.max_rd_atomic = connection.initiator_depth;
  attributes.max_dest_rd_atomic = connection.responder_depth;
  attributes.timeout = connection.timeout;
  attributes.min_rnr_timer = connection.min_rnr_timer;
  if (connection.service_level != 0) attributes.ah_attr.sl = connection.service_level;
  if (connection.flow_label != 0) attributes.ah_attr.grh.flow_label = connection.flow_label;
  if (mask & IBV_QP_PKEY_INDEX) connection.pkey_index = attributes.pkey_index;
  if (state == IBV_QPS_RTR) connection.path = attributes, connection.path_mask = mask;
  check(device_.verbs->modify_qp(connection.qp, &attributes, mask), "ibv_modify_qp");
}

void Connector::advance(Connection& connection, const Event& event) {
  Parameters parameters = parameters_of(connection);
  // INIT comes twice at the end that asks, since the second has the access that was agreed.
  const auto make_ready = [&] {
    for (const ibv_qp_state state : {IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS}) move(connection, state);
  };
  switch (event.event) {
    case kAddressResolved:
      check_device(connection.id);
      return check(calls().rdma_resolve_route(connection.id, kResolveMs), "rdma_resolve_route");
    case kRouteResolved: {
      move(connection, IBV_QPS_INIT);
      const Greeting greeting{connection.peer_secret, htonl(connection.remote_number),
                              htonl(parameters.qp_num)};
      parameters.private_data = &greeting;
      parameters.private_data_len = sizeof greeting;
      return check(calls().rdma_connect(connection.id, &parameters), "rdma_connect");
    }
    case kConnectRequest:
      check_device(connection.id);
      make_ready();
      return check(calls().rdma_accept(connection.id, &parameters), "rdma_accept");
    // iWARP has no such event: its driver makes the QP ready.
    case kConnectResponse:
      make_ready();
      check(calls().rdma_establish(connection.id), "rdma_establish");
      [[fallthrough]];
    case kEstablished:
      connection.established = true;
      return;
    default:
      throw std::runtime_error(in_words(event));
  }
}

void Connector::connect(std::vector<Connection>& connections, int patience_ms) {
  size_t left = connections.size(), asking = 0;
  const auto attempt = [&](Connection& connection, auto step) {
    try {
      step();
    } catch (const std::runtime_error& error) {
      connection.failure = error.what();
    }
    if (has_ended(connection)) left--, asking -= connection.active;
  };
  for (Connection& connection : connections) {
    if (!connection.active) waiting_[connection.qp->qp_num] = &connection;
  }

  using Clock = std::chrono::steady_clock;
  const std::chrono::milliseconds patience(patience_ms);
  auto deadline = Clock::now() + patience;
  for (auto next = connections.begin(); left != 0 && !given_up_ && Clock::now() < deadline;) {
    for (; next != connections.end() && asking < kMostAsking; ++next) {
      if (next->active) asking++, attempt(*next, [&] { begin(*next); });
    }
    pollfd source{channel_->fd, POLLIN, 0};
    Event* event;
    if (left == 0 || poll(&source, 1, 100) <= 0 || calls().rdma_get_cm_event(channel_, &event) != 0) continue;
    Id* const id = event->id;
    const bool is_request = event->event == kConnectRequest;
    if (is_request) id->context = asked_for(*event);
    auto* const connection = static_cast<Connection*>(id->context);
    if (connection && !has_ended(*connection)) {
      connection->id = id;
      attempt(*connection, [&] { advance(*connection, *event); });
      deadline = Clock::now() + patience;
    }
    const bool is_refused = is_request && (!connection || !connection->failure.empty());
    if (is_refused) calls().rdma_reject(id, nullptr, 0);
    calls().rdma_ack_cm_event(event);
    if (is_refused) calls().rdma_destroy_id(id);
    if (is_request && !is_refused) ids_.push_back(id);
  }

  for (Connection& connection : connections) {
    if (!has_ended(connection))
      connection.failure = connection.active ? "no answer came" : "the peer's request never came";
  }
  waiting_.clear();
  ids_.erase(std::find(ids_.begin(), ids_.end(), listener_));
  calls().rdma_destroy_id(listener_);
}

}  // namespace verbslab::cm

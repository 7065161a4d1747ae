// Listens for RDMA CM's requests, and connects queue pairs through it.
#include "bindings/device.h"
#include "bindings/js.h"

namespace verbslab {
namespace {

Napi::Value listen_by_cm(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const js::Fields fields(call[0]);
  cm::Secret secret;
  fields.bytes("secret", secret.data(), secret.size());
  const auto work = [device, secret, address = fields.text("address")] {
    device->connector =
        std::make_unique<cm::Connector>(OpenedDevice{device->verbs, device->context}, address, secret);
    return device->connector->port();
  };
  return js::later(call.Env(), work,
                   [](Napi::Env env, uint16_t port) { return Napi::Value::From(env, port); });
}

cm::Connection read_connection(const Device& device, const js::Fields& fields) {
  cm::Connection connection;
  connection.qp = device.queue_pairs.at(fields.whole("queuePair"));
  connection.active = fields.flag("active");
  connection.peer_address = fields.text("peerAddress");
  connection.peer_port = fields.whole("peerPort");
  fields.bytes("peerSecret", connection.peer_secret.data(), connection.peer_secret.size());
  connection.remote_number = fields.whole("remoteNumber");
  connection.mtu_bytes = fields.whole("mtuBytes");
  connection.type_of_service = fields.whole("typeOfService");
  connection.initiator_depth = fields.whole("initiatorReadDepth");
  connection.responder_depth = fields.whole("responderReadDepth");
  connection.timeout = fields.whole("timeout");
  connection.min_rnr_timer = fields.whole("minRnrTimer");
  connection.retries = fields.whole("retries");
  connection.rnr_retries = fields.whole("rnrRetries");
  connection.service_level = fields.whole("serviceLevel");
  connection.flow_label = fields.whole("flowLabel");
  return connection;
}

Napi::Value outcome_to_js(Napi::Env env, const cm::Connection& connection) {
  if (!connection.established) return js::object(env, {{"failure", connection.failure}});
  if (!(connection.path_mask & IBV_QP_AV)) return Napi::Object::New(env);
  const ibv_ah_attr& route = connection.path.ah_attr;
  auto path = js::object(env, {{"mtuBytes", 128 << connection.path.path_mtu},
                               {"serviceLevel", route.sl},
                               {"pkeyIndex", connection.pkey_index},
                               {"trafficClass", route.is_global ? route.grh.traffic_class : 0}});
  if (route.is_global) path.Set("gidIndex", route.grh.sgid_index);
  return js::object(env, {{"path", path}});
}

Napi::Value connect_by_cm(const SharedDevice& device, const Napi::CallbackInfo& call) {
  if (!device->connector) throw std::logic_error("the device does not listen");
  auto connections =
      js::list(call[0], [&](Napi::Value value) { return read_connection(*device, js::Fields(value)); });
  auto work = [device, connections = std::move(connections),
               patience_ms = call[1].As<Napi::Number>().Int32Value()]() mutable {
    device->connector->connect(connections, patience_ms);
    return std::move(connections);
  };
  return js::later(call.Env(), std::move(work), [](Napi::Env env, const std::vector<cm::Connection>& ended) {
    return js::array(env, ended,
                     [&](const cm::Connection& connection) { return outcome_to_js(env, connection); });
  });
}

Napi::Value give_up_cm(const SharedDevice& device, const Napi::CallbackInfo& call) {
  if (device->connector) device->connector->give_up();
  return call.Env().Undefined();
}

}  // namespace

void define_cm_calls(Napi::Object target, const SharedDevice& device) {
  define_call(target, device, "listenByCm", listen_by_cm);
  define_call(target, device, "connectByCm", connect_by_cm);
  define_call(target, device, "giveUpCm", give_up_cm);
}

}  // namespace verbslab

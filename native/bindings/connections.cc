// Connects queue pairs, reports the device's events, and posts the odd single WRITE.
#include <poll.h>

#include "bindings/device.h"
#include "bindings/js.h"
#include "tcp/device.h"

namespace verbslab {
namespace {

ibv_ah_attr read_route(const js::Fields& fields) {
  ibv_ah_attr route{};
  route.port_num = fields.whole("port");
  route.dlid = fields.whole("lid");
  route.sl = fields.whole("serviceLevel");
  route.is_global = fields.has("global");
  if (!route.is_global) return route;
  const js::Fields global(fields["global"]);
  global.bytes("gid", route.grh.dgid.raw, sizeof route.grh.dgid.raw);
  route.grh.sgid_index = global.whole("gidIndex");
  route.grh.hop_limit = global.whole("hopLimit");
  route.grh.traffic_class = global.whole("trafficClass");
  route.grh.flow_label = global.whole("flowLabel");
  return route;
}

struct Change {
  ibv_qp* qp;
  ibv_qp_attr attributes;
  int mask;
};

// The mask is made of the fields that are there.
Change read_change(const Device& device, const js::Fields& fields) {
  Change change{device.queue_pairs.at(fields.whole("queuePair")), {}, IBV_QP_STATE};
  ibv_qp_attr& a = change.attributes;
  const std::string state = fields.text("state");
  a.qp_state = state == "init" ? IBV_QPS_INIT : state == "rtr" ? IBV_QPS_RTR : IBV_QPS_RTS;
  const auto take = [&](const char* name, int flag, auto& attribute) {
    if (!fields.has(name)) return;
    attribute = fields.whole(name);
    change.mask |= flag;
  };
  take("port", IBV_QP_PORT, a.port_num);
  take("pkeyIndex", IBV_QP_PKEY_INDEX, a.pkey_index);
  take("qkey", IBV_QP_QKEY, a.qkey);
  take("remoteNumber", IBV_QP_DEST_QPN, a.dest_qp_num);
  take("receivePsn", IBV_QP_RQ_PSN, a.rq_psn);
  take("sendPsn", IBV_QP_SQ_PSN, a.sq_psn);
  take("responderReadDepth", IBV_QP_MAX_DEST_RD_ATOMIC, a.max_dest_rd_atomic);
  take("initiatorReadDepth", IBV_QP_MAX_QP_RD_ATOMIC, a.max_rd_atomic);
  take("minRnrTimer", IBV_QP_MIN_RNR_TIMER, a.min_rnr_timer);
  take("timeout", IBV_QP_TIMEOUT, a.timeout);
  take("retries", IBV_QP_RETRY_CNT, a.retry_cnt);
  take("rnrRetries", IBV_QP_RNR_RETRY, a.rnr_retry);
  if (fields.has("remoteAccess")) {
    const js::Fields access(fields["remoteAccess"]);
    a.qp_access_flags = IBV_ACCESS_REMOTE_WRITE | (access.flag("reads") ? IBV_ACCESS_REMOTE_READ : 0) |
                        (access.flag("atomics") ? IBV_ACCESS_REMOTE_ATOMIC : 0);
    change.mask |= IBV_QP_ACCESS_FLAGS;
  }
  if (fields.has("mtuBytes")) {
    a.path_mtu = static_cast<ibv_mtu>(__builtin_ctzll(fields.whole("mtuBytes") | 4096) - 7);
    change.mask |= IBV_QP_PATH_MTU;
  }
  if (fields.has("route")) {
    a.ah_attr = read_route(js::Fields(fields["route"]));
    change.mask |= IBV_QP_AV;
  }
  return change;
}

Napi::Value modify_queue_pairs(const SharedDevice& device, const Napi::CallbackInfo& call) {
  auto changes =
      js::list(call[0], [&](Napi::Value value) { return read_change(*device, js::Fields(value)); });
  return js::later(call.Env(), [device, changes = std::move(changes)]() mutable {
    for (size_t i = 0; i < changes.size(); i++) {
      Change& change = changes[i];
      js::succeeded(device->verbs->modify_qp(change.qp, &change.attributes, change.mask), "ibv_modify_qp", i);
    }
  });
}

Napi::Value create_address_handles(const SharedDevice& device, const Napi::CallbackInfo& call) {
  auto requests = js::list(call[0], [&](Napi::Value value) {
    const js::Fields fields(value);
    return std::pair(device->domains.at(fields.whole("domain")), read_route(js::Fields(fields["route"])));
  });
  auto work = [device, requests = std::move(requests)]() mutable {
    for (size_t i = 0; i < requests.size(); i++) {
      auto& [domain, route] = requests[i];
      device->address_handles.push_back(
          js::made(device->verbs->create_ah(domain, &route), "ibv_create_ah", i));
    }
    return device->address_handles.size() - requests.size();
  };
  return js::later(call.Env(), std::move(work),
                   [](Napi::Env env, size_t id) { return Napi::Value::From(env, id); });
}

Napi::Value add_tcp_peer(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const js::Fields fields(call[0]);
  ibv_gid gid;
  tcp::Secret secret;
  fields.bytes("gid", gid.raw, sizeof gid.raw);
  fields.bytes("tcpSecret", secret.data(), secret.size());
  tcp::add_peer(device->context, gid, fields.whole("lid"), secret);
  return call.Env().Undefined();
}

bool concerns_queue_pair(ibv_event_type type) {
  return type == IBV_EVENT_QP_FATAL || type == IBV_EVENT_QP_REQ_ERR || type == IBV_EVENT_QP_ACCESS_ERR;
}

bool concerns_port(ibv_event_type type) {
  return type == IBV_EVENT_PORT_ERR || type == IBV_EVENT_PORT_ACTIVE || type == IBV_EVENT_LID_CHANGE ||
         type == IBV_EVENT_PKEY_CHANGE || type == IBV_EVENT_SM_CHANGE || type == IBV_EVENT_GID_CHANGE;
}

Napi::Value take_events(const SharedDevice& device, const Napi::CallbackInfo& call) {
  constexpr size_t kMostAtOnce = 1024;
  std::vector<Napi::Object> events;
  pollfd source{device->context->async_fd, POLLIN, 0};
  ibv_async_event event;
  while (events.size() < kMostAtOnce && poll(&source, 1, 0) > 0 && (source.revents & POLLIN) &&
         device->verbs->get_async_event(device->context, &event) == 0) {
    Napi::Object& entry = events.emplace_back(js::object(call.Env(), {{"type", event.event_type}}));
    if (concerns_queue_pair(event.event_type)) entry.Set("queuePairNumber", event.element.qp->qp_num);
    if (concerns_port(event.event_type)) entry.Set("port", event.element.port_num);
    device->verbs->ack_async_event(&event);
  }
  return js::array(call.Env(), events);
}

Napi::Value post_write(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const js::Fields fields(call[0]);
  ibv_sge piece{fields.whole("address"), static_cast<uint32_t>(fields.whole("bytes")),
                static_cast<uint32_t>(fields.whole("localKey"))};
  ibv_send_wr request{}, *refused;
  request.wr_id = fields.whole("queuePair");
  request.sg_list = &piece;
  request.num_sge = 1;
  request.opcode = IBV_WR_RDMA_WRITE;
  request.send_flags = IBV_SEND_SIGNALED;
  request.wr.rdma = {fields.whole("remoteAddress"), static_cast<uint32_t>(fields.whole("remoteKey"))};
  js::succeeded(ibv_post_send(device->queue_pairs.at(request.wr_id), &request, &refused), "ibv_post_send");
  return call.Env().Undefined();
}

Napi::Value take_completions(const SharedDevice& device, const Napi::CallbackInfo& call) {
  ibv_cq* const queue = device->completion_queues.at(call[0].As<Napi::Number>().Uint32Value());
  std::vector<ibv_wc> completions;
  for (ibv_wc completion; ibv_poll_cq(queue, 1, &completion) == 1;) completions.push_back(completion);
  return js::array(call.Env(), completions, [&](const ibv_wc& completion) {
    return js::object(call.Env(), {{"queuePair", completion.wr_id},
                                   {"status", completion.status},
                                   {"vendorCode", completion.vendor_err}});
  });
}

}  // namespace

void define_connection_calls(Napi::Object target, const SharedDevice& device) {
  define_call(target, device, "modifyQueuePairs", modify_queue_pairs);
  define_call(target, device, "createAddressHandles", create_address_handles);
  define_call(target, device, "addTcpPeer", add_tcp_peer);
  define_call(target, device, "takeEvents", take_events);
  define_call(target, device, "postWrite", post_write);
  define_call(target, device, "takeCompletions", take_completions);
}

}  // namespace verbslab

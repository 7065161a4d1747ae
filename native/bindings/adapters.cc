// Describes the adapters, and opens one.
#include <cstdio>

#include "bindings/device.h"
#include "bindings/js.h"
#include "tcp/device.h"
#include "verbs/faults.h"
#include "verbs/library.h"

namespace verbslab {
namespace {

struct GidEntry {
  int index;
  ibv_gid gid;
  int type;
};

struct Port {
  uint8_t number;
  ibv_port_attr attributes;
  std::vector<GidEntry> gids;
};

struct Adapter {
  std::string name, error;
  ibv_device_attr attributes{};
  std::vector<Port> ports;
};

Adapter describe(const std::string& name, const Device& device) {
  Adapter adapter;
  adapter.name = name;
  js::succeeded(device.verbs->query_device(device.context, &adapter.attributes), "ibv_query_device");
  for (int number = 1; number <= adapter.attributes.phys_port_cnt; number++) {
    Port& port = adapter.ports.emplace_back();
    port.number = number;
    js::succeeded(device.verbs->query_port(device.context, number, &port.attributes), "ibv_query_port");
    for (int index = 0; index < port.attributes.gid_tbl_len; index++) {
      ibv_gid gid{};
      // Tables have holes. An unused InfiniBand entry has a prefix but no interface id.
      if (device.verbs->query_gid(device.context, number, index, &gid) != 0) continue;
      const bool infiniband = port.attributes.link_layer != IBV_LINK_LAYER_ETHERNET;
      if (gid.global.interface_id == 0 && (infiniband || gid.global.subnet_prefix == 0)) continue;
      const auto type_of = device.verbs->query_gid_type;
      port.gids.push_back({index, gid, type_of ? type_of(device.context, number, index) : -1});
    }
  }
  return adapter;
}

Napi::Value gid_to_js(Napi::Env env, const GidEntry& entry) {
  char raw[33];
  for (int i = 0; i < 16; i++) std::snprintf(raw + 2 * i, 3, "%02x", entry.gid.raw[i]);
  const char* const types[] = {"ib", "roce-v1", "roce-v2"};
  const char* const type = entry.type >= 0 && entry.type < 3 ? types[entry.type] : "unknown";
  return js::object(env, {{"index", entry.index}, {"raw", std::string(raw)}, {"type", type}});
}

Napi::Value port_to_js(Napi::Env env, const Port& port) {
  const ibv_port_attr& a = port.attributes;
  const char* const states[] = {"unknown", "down", "init", "armed", "active", "active"};
  const char* const link_layer = a.link_layer == IBV_LINK_LAYER_ETHERNET ? "ethernet" : "infiniband";
  return js::object(env,
                    {{"number", port.number},
                     {"state", states[a.state <= IBV_PORT_ACTIVE_DEFER ? a.state : 0]},
                     {"linkLayer", link_layer},
                     {"activeMtuBytes", 128 << a.active_mtu},
                     {"maxMtuBytes", 128 << a.max_mtu},
                     {"maxMessageBytes", a.max_msg_sz},
                     {"speedCode", a.active_speed},
                     {"lid", a.lid},
                     {"subnetManagerLid", a.sm_lid},
                     {"grhRequired", (a.flags & IBV_QPF_GRH_REQUIRED) != 0},
                     {"pkeyCount", a.pkey_tbl_len},
                     {"gids", js::array(env, port.gids, [&](auto& gid) { return gid_to_js(env, gid); })}});
}

Napi::Object adapter_to_js(Napi::Env env, const Adapter& adapter) {
  const ibv_device_attr& a = adapter.attributes;
  auto result = js::object(
      env, {{"name", adapter.name},
            {"firmware", std::string(a.fw_ver, strnlen(a.fw_ver, sizeof a.fw_ver))},
            {"limits", js::object(env, {{"queuePairs", a.max_qp},
                                        {"queueDepth", a.max_qp_wr},
                                        {"completionQueueDepth", a.max_cqe},
                                        {"memoryRegions", a.max_mr},
                                        {"protectionDomains", a.max_pd},
                                        {"initiatorReadDepth", a.max_qp_init_rd_atom},
                                        {"responderReadDepth", a.max_qp_rd_atom},
                                        {"atomicCap", static_cast<int>(a.atomic_cap)},
                                        {"sharedReceiveQueues", a.max_srq},
                                        {"sharedReceiveQueueDepth", a.max_srq_wr}})},
            {"ports", js::array(env, adapter.ports, [&](auto& port) { return port_to_js(env, port); })}});
  if (!adapter.error.empty()) result.Set("error", adapter.error);
  return result;
}

std::vector<Adapter> describe_all() {
  std::vector<Adapter> adapters;
  for (const std::string& name : library::device_names()) {
    try {
      adapters.push_back(describe(name, Device(library::open(name))));
    } catch (const std::system_error& error) {
      adapters.push_back({name, error.what(), {}, {}});
    }
  }
  return adapters;
}

faults::Plan read_faults(const js::Fields& fields) {
  faults::Plan plan;
  plan.completion_delays_ns = js::numbers<uint64_t>(fields["completionDelaysNs"]);
  plan.slow_qp_delay_ns = fields.whole("slowQpDelayNs");
  plan.stall_at_operation = fields.whole("stallAtOperation");
  plan.stall_ns = fields.whole("stallNs");
  plan.fail_post_at_operation = fields.whole("failPostAtOperation");
  plan.fail_completion_at = fields.whole("failCompletionAt");
  if (fields.has("failureStatus")) plan.failure_status = fields.whole("failureStatus");
  plan.vendor_code = fields.whole("vendorCode");
  plan.lose_completions_from = fields.whole("loseCompletionsFrom");
  plan.corrupt_operation = fields.whole("corruptOperation");
  plan.corrupt_offset = fields.whole("corruptOffset");
  plan.misplace_operation = fields.whole("misplaceOperation");
  plan.wrong_key_at_operation = fields.whole("wrongKeyAtOperation");
  plan.grh_required = fields.flag("grhRequired");
  plan.read_depth = fields.whole("readDepth");
  plan.log_connections = fields.flag("logConnections");
  plan.log_posts = fields.whole("logPosts");
  if (fields.has("testClockStepNs")) clock::use_test_clock(fields.whole("testClockStepNs"));
  return plan;
}

struct Opened {
  SharedDevice device;
  Adapter adapter;
  tcp::Secret secret{};
};

Napi::Value open_device(const Napi::CallbackInfo& call) {
  const js::Fields options(call[0]);
  const std::string name = options.text("name"), address = options.text("tcpAddress");
  std::optional<faults::Plan> plan;
  if (options.has("faults")) plan = read_faults(js::Fields(options["faults"]));
  const auto open = [name, address, plan, near_cores = js::numbers<int>(options["nearCores"])] {
    clock::calibrate();
    const OnCores near(near_cores);
    const OpenedDevice plain = address.empty() ? library::open(name) : tcp::open(address);
    Opened opened{std::make_shared<Device>(plan ? faults::inject(plain, *plan) : plain), {}};
    opened.device->near_cores = near_cores;
    opened.adapter = describe(name, *opened.device);
    if (!address.empty()) opened.secret = tcp::secret_of(plain.context);
    return opened;
  };
  return js::later(call.Env(), open, [](Napi::Env env, const Opened& opened) {
    auto target = js::object(
        env, {{"adapter", adapter_to_js(env, opened.adapter)},
              {"tcpSecret", Napi::Buffer<uint8_t>::Copy(env, opened.secret.data(), opened.secret.size())}});
    define_resource_calls(target, opened.device);
    define_connection_calls(target, opened.device);
    define_cm_calls(target, opened.device);
    define_engine_calls(target, opened.device);
    return target;
  });
}

}  // namespace

void define_adapter_calls(Napi::Object addon) {
  js::define(addon, "openDevice", open_device);
  js::define(addon, "listAdapters", [](const Napi::CallbackInfo& call) {
    return js::later(call.Env(), describe_all, [](Napi::Env env, const std::vector<Adapter>& adapters) {
      return js::array(env, adapters, [&](auto& adapter) { return adapter_to_js(env, adapter); });
    });
  });
}

}  // namespace verbslab

#include "bindings/engine_spec.h"

#include <map>

namespace verbslab {
namespace {

KindSpec read_kind(const js::Fields& fields) {
  return {static_cast<ibv_wr_opcode>(fields.whole("opcode")),
          static_cast<uint32_t>(fields.whole("sizeBytes")), fields.real("share"), fields.flag("inline")};
}

LaneSpec read_lane(const Device& device, const js::Fields& fields) {
  LaneSpec lane;
  lane.qp = device.queue_pairs.at(fields.whole("queuePair"));
  lane.send_depth = fields.whole("sendDepth");
  lane.initiates = lane.send_depth != 0;
  lane.receive_depth = fields.whole("receiveDepth");
  lane.slots = fields.whole("slots");
  lane.stride_bytes = fields.whole("strideBytes");
  lane.source = fields.whole("source");
  lane.landing = fields.whole("landing");
  lane.exposed = fields.whole("exposed");
  lane.readable = fields.whole("readable");
  lane.receive = fields.whole("receive");
  lane.receive_slots = fields.whole("receiveSlots");
  lane.receive_bytes = fields.whole("receiveBytes");
  lane.receive_stride_bytes = fields.whole("receiveStrideBytes");
  lane.remote_exposed = fields.whole("remoteExposed");
  lane.remote_readable = fields.whole("remoteReadable");
  lane.remote_has_slots = fields.flag("remoteHasSlots");
  lane.local_keys = js::numbers<uint32_t>(fields["localKeys"]);
  lane.remote_keys = js::numbers<uint32_t>(fields["remoteKeys"]);
  if (fields.has("addressHandle"))
    lane.address_handle = device.address_handles.at(fields.whole("addressHandle"));
  lane.remote_qp_number = fields.whole("remoteNumber");
  lane.qkey = fields.whole("qkey");
  lane.own_key = fields.whole("ownKey");
  lane.peer_key = fields.whole("peerKey");
  return lane;
}

}  // namespace

EngineSpec read_engine_spec(const Device& device, const js::Fields& fields) {
  const std::map<std::string, Loop> loops{
      {"general", Loop::kGeneral}, {"stream", Loop::kStream}, {"ping", Loop::kPing}, {"pong", Loop::kPong}};
  const std::map<std::string, Pace> paces{{"closed", Pace::kClosed},
                                          {"fixed", Pace::kFixed},
                                          {"uniform", Pace::kUniform},
                                          {"poisson", Pace::kPoisson},
                                          {"bursts", Pace::kBursts}};
  EngineSpec spec;
  spec.verbs = device.verbs;
  spec.lanes =
      js::list(fields["lanes"], [&](Napi::Value value) { return read_lane(device, js::Fields(value)); });
  spec.kinds = js::list(fields["kinds"], [](Napi::Value value) { return read_kind(js::Fields(value)); });
  spec.loop = loops.at(fields.text("loop"));
  spec.pace = paces.at(fields.text("pace"));
  spec.mean_interval_ns = fields.real("meanIntervalNs");
  spec.max_outstanding = fields.whole("maxOutstanding");
  spec.batch = fields.whole("batch");
  spec.signal_last_only = fields.flag("signalLastOnly");
  spec.random_lanes = fields.flag("randomLanes");
  spec.populate = fields.flag("populate");
  spec.validate = fields.flag("validate");
  spec.seed = fields.whole("seed");
  spec.buffer_ns = fields.whole("bufferNs");
  spec.window_ns = fields.whole("windowNs");
  spec.iterations = fields.whole("iterations");
  spec.max_operations = fields.whole("maxOperations");
  spec.trace_count = fields.whole("traceCount");
  spec.trace_after = fields.whole("traceAfter");
  spec.keep_samples = fields.whole("keepSamples");
  spec.channel = spec.lanes.at(0).qp->recv_cq->channel;
  spec.ready_message = fields.flag("readyMessage");
  spec.separate_poster = fields.flag("separatePoster");
  spec.share_cores = fields.flag("shareCores");
  spec.numa_node = fields.has("numaNode") ? fields.real("numaNode") : -1;
  return spec;
}

}  // namespace verbslab

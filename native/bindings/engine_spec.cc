#include "bindings/engine_spec.h"

#include <map>

namespace verbslab {
namespace {

KindSpec read_kind(const js::Fields& fields) {
  return {static_cast<ibv_wr_opcode>(fields.whole("opcode")),
          static_cast<uint32_t>(fields.whole("sizeBytes")), fields.real("share"), fields.flag("inline")};
}

QpSpec read_qp(const Device& device, const js::Fields& fields) {
  QpSpec qp;
  qp.ibv = device.queue_pairs.at(fields.whole("queuePair"));
  if (device.extended_qps.count(qp.ibv)) qp.extended = device.extended_qps.at(qp.ibv);
  qp.send_depth = fields.whole("sendDepth");
  qp.initiates = qp.send_depth != 0;
  qp.receive_depth = fields.whole("receiveDepth");
  qp.slots = fields.whole("slots");
  qp.stride_bytes = fields.whole("strideBytes");
  qp.source = fields.whole("source");
  qp.gpu = device.gpu_memory_at(qp.source);
  qp.landing = fields.whole("landing");
  qp.exposed = fields.whole("exposed");
  qp.readable = fields.whole("readable");
  qp.receive = fields.whole("receive");
  qp.receive_slots = fields.whole("receiveSlots");
  qp.receive_bytes = fields.whole("receiveBytes");
  qp.receive_stride_bytes = fields.whole("receiveStrideBytes");
  qp.remote_exposed = fields.whole("remoteExposed");
  qp.remote_readable = fields.whole("remoteReadable");
  qp.remote_has_slots = fields.flag("remoteHasSlots");
  qp.atomic_words = fields.whole("atomicWords");
  qp.serves_atomics = fields.flag("servesAtomics");
  qp.local_keys = js::numbers<uint32_t>(fields["localKeys"]);
  qp.remote_keys = js::numbers<uint32_t>(fields["remoteKeys"]);
  if (fields.has("addressHandle"))
    qp.address_handle = device.address_handles.at(fields.whole("addressHandle"));
  qp.remote_qp_number = fields.whole("remoteNumber");
  qp.qkey = fields.whole("qkey");
  qp.own_key = fields.whole("ownKey");
  qp.peer_key = fields.whole("peerKey");
  return qp;
}

CollectiveSpec read_collective(const js::Fields& fields) {
  CollectiveSpec spec;
  spec.is_ring = fields.flag("isRing");
  spec.steps = fields.whole("steps");
  spec.chunks = fields.whole("chunks");
  spec.channels = fields.whole("channels");
  spec.qp_order = js::numbers<uint32_t>(fields["qpOrder"]);
  spec.receive_depth = fields.whole("receiveDepth");
  spec.window_ns = fields.whole("windowNs");
  spec.iterations = fields.whole("iterations");
  return spec;
}

}  // namespace

EngineSpec read_engine_spec(const Device& device, const js::Fields& fields) {
  const std::map<std::string, Loop> loops{{"general", Loop::kGeneral},
                                          {"stream", Loop::kStream},
                                          {"ping", Loop::kPing},
                                          {"pong", Loop::kPong},
                                          {"collective", Loop::kCollective}};
  const std::map<std::string, Pace> paces{{"closed", Pace::kClosed},
                                          {"fixed", Pace::kFixed},
                                          {"uniform", Pace::kUniform},
                                          {"poisson", Pace::kPoisson},
                                          {"bursts", Pace::kBursts}};
  EngineSpec spec;
  spec.verbs = device.verbs;
  spec.qps = js::list(fields["qps"], [&](Napi::Value value) { return read_qp(device, js::Fields(value)); });
  spec.kinds = js::list(fields["kinds"], [](Napi::Value value) { return read_kind(js::Fields(value)); });
  spec.loop = loops.at(fields.text("loop"));
  if (spec.loop == Loop::kCollective) spec.collective = read_collective(js::Fields(fields["collective"]));
  spec.pace = paces.at(fields.text("pace"));
  spec.mean_interval_ns = fields.real("meanIntervalNs");
  spec.max_outstanding = fields.whole("maxOutstanding");
  spec.batch = fields.whole("batch");
  spec.signal_every = fields.whole("signalEvery");
  spec.time_every = fields.whole("timeEvery");
  spec.random_qps = fields.flag("randomQps");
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
  spec.channel = spec.qps.at(0).ibv->recv_cq->channel;
  spec.ready_message = fields.flag("readyMessage");
  spec.separate_poster = fields.flag("separatePoster");
  spec.share_cores = fields.flag("shareCores");
  spec.numa_node = fields.has("numaNode") ? fields.real("numaNode") : -1;
  return spec;
}

}  // namespace verbslab

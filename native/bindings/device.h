// An open device and everything made on it. JavaScript names each object by its place in a list here,
// and waits for one set-up call to end before it makes the next.
#pragma once

#include <napi.h>

#include <map>
#include <memory>
#include <vector>

#include "bindings/thread_domains.h"
#include "engine/clock_link.h"
#include "engine/cores.h"
#include "engine/engine.h"
#include "memory/memory.h"
#include "verbs/rdma_cm.h"
#include "verbs/table.h"

namespace verbslab {

struct Device {
  explicit Device(OpenedDevice opened) : verbs(opened.verbs), context(opened.context) {}
  ~Device() { close(); }
  // Stops every thread, then frees everything in an order that the verbs library accepts.
  void close();
  // The buffer that holds the address, if the CPU may not touch it.
  Memory* gpu_memory_at(uint64_t address) const;

  const VerbsTable* const verbs;
  ibv_context* context;
  // Whatever takes memory is made on these, since providers touch their queues in the calling thread.
  std::vector<int> near_cores;
  std::vector<std::unique_ptr<Memory>> buffers;
  std::vector<ibv_pd*> domains;
  ThreadDomains thread_domains;
  std::vector<ibv_mr*> regions;
  std::vector<ibv_comp_channel*> channels;
  std::vector<ibv_cq*> completion_queues;
  std::vector<ibv_srq*> shared_receive_queues;
  std::vector<ibv_qp*> queue_pairs;
  // Those of them that were made for ibv_wr_*.
  std::map<const ibv_qp*, ibv_qp_ex*> extended_qps;
  std::vector<ibv_ah*> address_handles;
  std::unique_ptr<cm::Connector> connector;
  std::vector<std::shared_ptr<Engine>> engines;
  std::vector<std::shared_ptr<ClockLink>> clock_links;
};

using SharedDevice = std::shared_ptr<Device>;

using DeviceCall = Napi::Value (*)(const SharedDevice&, const Napi::CallbackInfo&);
void define_call(Napi::Object target, const SharedDevice& device, const char* name, DeviceCall method);

// Each adds methods of agent/addon.ts to the given object.
void define_adapter_calls(Napi::Object addon);
void define_gpu_calls(Napi::Object addon);
void define_resource_calls(Napi::Object target, const SharedDevice& device);
void define_connection_calls(Napi::Object target, const SharedDevice& device);
void define_cm_calls(Napi::Object target, const SharedDevice& device);
void define_engine_calls(Napi::Object target, const SharedDevice& device);

}  // namespace verbslab

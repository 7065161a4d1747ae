// Makes and frees memory, domains, regions and queues, many to a call.
#include <sys/syscall.h>
#include <unistd.h>

#include <optional>

#include "bindings/device.h"
#include "bindings/js.h"
#include "memory/gpu.h"
#include "memory/host_memory.h"

namespace verbslab {
namespace {

// IBV_ACCESS_RELAXED_ORDERING, which older headers lack. A device that does not offer it ignores it.
constexpr int kRelaxedOrdering = 1 << 20;

template <typename Item, typename Destroy>
void destroy_all(std::vector<Item*>& items, Destroy destroy) {
  for (Item* item : items) destroy(item);
  items.clear();
}

Napi::Value to_number(Napi::Env env, size_t value) { return Napi::Value::From(env, value); }

Napi::Value allocate_buffer(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const js::Fields fields(call[0]);
  const size_t bytes = fields.whole("bytes");
  const int node = fields.has("numaNode") ? fields.real("numaNode") : -1;
  const GpuKind* const gpu = fields.has("gpuKind") ? &gpu_kind(fields.text("gpuKind")) : nullptr;
  const auto work = [device, bytes, node, gpu, ordinal = static_cast<int>(fields.whole("gpuOrdinal"))] {
    const OnCores near(device->near_cores);
    device->buffers.push_back(gpu ? gpu->allocate(ordinal, bytes)
                                  : std::make_unique<HostMemory>(bytes, node));
    return device->buffers.back()->address();
  };
  return js::later(call.Env(), work, to_number);
}

Napi::Value allocate_domains(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const auto work = [device, count = call[0].As<Napi::Number>().Uint32Value()] {
    for (size_t i = 0; i < count; i++) {
      device->domains.push_back(js::made(device->verbs->alloc_pd(device->context), "ibv_alloc_pd", i));
    }
    return device->domains.size() - count;
  };
  return js::later(call.Env(), work, to_number);
}

ibv_mr* register_dma_buf(const Device& device, ibv_pd* domain, uint64_t address, size_t bytes, int access) {
  if (!device.verbs->reg_dmabuf_mr) throw std::runtime_error("the verbs library has no ibv_reg_dmabuf_mr");
  Memory* const memory = device.gpu_memory_at(address);
  if (!memory) throw std::logic_error("only a GPU's memory has a dma-buf");
  const auto [fd, offset] = memory->dma_buf();
  return device.verbs->reg_dmabuf_mr(domain, offset + address - memory->address(), bytes, address, fd,
                                     access);
}

Napi::Value register_regions(const SharedDevice& device, const Napi::CallbackInfo& call) {
  struct Request {
    ibv_pd* domain;
    uint64_t address, bytes;
    bool relaxed, dma_buf, atomics;
  };
  const auto requests = js::list(call[0], [&](Napi::Value value) {
    const js::Fields fields(value);
    return Request{device->domains.at(fields.whole("domain")),
                   fields.whole("address"),
                   fields.whole("bytes"),
                   fields.flag("relaxedOrdering"),
                   fields.flag("dmaBuf"),
                   fields.flag("atomics")};
  });
  const auto work = [device, requests] {
    const OnCores near(device->near_cores);
    std::vector<ibv_mr*> regions;
    for (const Request& request : requests) {
      const int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
                         (request.atomics ? IBV_ACCESS_REMOTE_ATOMIC : 0) |
                         (request.relaxed ? kRelaxedOrdering : 0);
      ibv_mr* const region =
          request.dma_buf
              ? register_dma_buf(*device, request.domain, request.address, request.bytes, access)
              : device->verbs->reg_mr(request.domain, payload::at(request.address), request.bytes, access);
      if (!region) {
        const js::CallError error(request.dma_buf ? "ibv_reg_dmabuf_mr" : "ibv_reg_mr", errno ? errno : EIO,
                                  regions.size());
        // The agent may try another way, which needs the room that these take in the GPU's BAR.
        destroy_all(regions, device->verbs->dereg_mr);
        throw error;
      }
      regions.push_back(region);
    }
    device->regions.insert(device->regions.end(), regions.begin(), regions.end());
    return regions;
  };
  return js::later(call.Env(), work, [](Napi::Env env, const std::vector<ibv_mr*>& regions) {
    return js::array(env, regions, [&](const ibv_mr* region) {
      return js::object(env, {{"localKey", region->lkey}, {"remoteKey", region->rkey}});
    });
  });
}

Napi::Value create_completion_queues(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const auto requests = js::list(call[0], [](Napi::Value value) {
    const js::Fields fields(value);
    return std::pair<int, bool>(fields.whole("depth"), fields.flag("withEvents"));
  });
  const auto work = [device, requests] {
    const OnCores near(device->near_cores);
    const VerbsTable& verbs = *device->verbs;
    for (size_t i = 0; i < requests.size(); i++) {
      const auto [depth, with_events] = requests[i];
      ibv_comp_channel* channel = nullptr;
      if (with_events) {
        channel = js::made(verbs.create_comp_channel(device->context), "ibv_create_comp_channel", i);
        device->channels.push_back(channel);
      }
      device->completion_queues.push_back(
          js::made(verbs.create_cq(device->context, depth, nullptr, channel, 0), "ibv_create_cq", i));
    }
    return device->completion_queues.size() - requests.size();
  };
  return js::later(call.Env(), work, to_number);
}

Napi::Value create_shared_receive_queues(const SharedDevice& device, const Napi::CallbackInfo& call) {
  if (!device->verbs->create_srq || !device->verbs->destroy_srq)
    throw std::runtime_error("the verbs library has no ibv_create_srq");
  const auto requests = js::list(call[0], [&](Napi::Value value) {
    const js::Fields fields(value);
    return std::pair<ibv_pd*, uint32_t>(device->domains.at(fields.whole("domain")), fields.whole("depth"));
  });
  const auto work = [device, requests] {
    const OnCores near(device->near_cores);
    for (size_t i = 0; i < requests.size(); i++) {
      const auto [domain, depth] = requests[i];
      ibv_srq_init_attr attributes{nullptr, {depth, 1, 0}};
      device->shared_receive_queues.push_back(
          js::made(device->verbs->create_srq(domain, &attributes), "ibv_create_srq", i));
    }
    return device->shared_receive_queues.size() - requests.size();
  };
  return js::later(call.Env(), work, to_number);
}

struct QpRequest {
  ibv_pd* domain = nullptr;
  ibv_qp_init_attr attributes{};
  // Both are wishes, and are cleared unless granted: a thread domain, and the operations for ibv_wr_*.
  std::string thread;
  uint64_t extended_operations = 0;
  size_t id = 0;
  uint32_t number = 0;
  std::optional<unsigned> numa_node;
};

// Gives up one wish after the other. Returns null, with errno set, only if a plain QP is refused.
ibv_qp* create_qp(Device& device, QpRequest& request) {
  const VerbsTable& verbs = *device.verbs;
  ibv_pd* const parent = request.thread.empty()
                             ? nullptr
                             : device.thread_domains.parent_of(verbs, request.domain, request.thread);
  if (!parent) request.thread.clear();
  if (request.extended_operations != 0 && verbs.create_extended_qp) {
    ibv_pd* const domain = parent ? parent : request.domain;
    if (ibv_qp_ex* const qp =
            verbs.create_extended_qp(domain, &request.attributes, request.extended_operations))
      return &(device.extended_qps[&qp->qp_base] = qp)->qp_base;
  }
  request.extended_operations = 0;
  ibv_qp_init_attr granted = request.attributes;
  if (ibv_qp* const qp = parent ? verbs.create_qp(parent, &granted) : nullptr) {
    request.attributes = granted;
    return qp;
  }
  request.thread.clear();
  return verbs.create_qp(request.domain, &request.attributes);
}

Napi::Value create_queue_pairs(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const auto requests = js::list(call[0], [&](Napi::Value value) {
    const js::Fields fields(value);
    QpRequest request;
    request.domain = device->domains.at(fields.whole("domain"));
    // IBV_QP_EX_WITH_* has the bit of each ibv_wr_opcode.
    if (fields.has("onlyOpcode")) request.extended_operations = uint64_t{1} << fields.whole("onlyOpcode");
    if (fields.has("thread")) request.thread = fields.text("thread");
    ibv_qp_init_attr& attributes = request.attributes;
    attributes.qp_type = static_cast<ibv_qp_type>(fields.whole("qpType"));
    if (fields.has("sharedReceiveQueue"))
      attributes.srq = device->shared_receive_queues.at(fields.whole("sharedReceiveQueue"));
    attributes.send_cq = device->completion_queues.at(fields.whole("sendQueue"));
    attributes.recv_cq = device->completion_queues.at(fields.whole("receiveQueue"));
    attributes.cap.max_send_wr = fields.whole("sendDepth");
    attributes.cap.max_recv_wr = fields.whole("receiveDepth");
    attributes.cap.max_inline_data = fields.whole("inlineBytes");
    attributes.cap.max_send_sge = 1;
    attributes.cap.max_recv_sge = attributes.srq ? 0 : 1;
    return request;
  });
  const auto work = [device, requests] {
    const OnCores near(device->near_cores);
    std::vector<QpRequest> granted = requests;
    for (size_t i = 0; i < granted.size(); i++) {
      QpRequest& request = granted[i];
      ibv_qp* const qp = js::made(create_qp(*device, request), "ibv_create_qp", i);
      request.id = device->queue_pairs.size();
      request.number = qp->qp_num;
      if (unsigned node; syscall(SYS_getcpu, nullptr, &node, nullptr) == 0) request.numa_node = node;
      device->queue_pairs.push_back(qp);
    }
    return granted;
  };
  return js::later(call.Env(), work, [](Napi::Env env, const std::vector<QpRequest>& granted) {
    return js::array(env, granted, [&](const QpRequest& request) {
      const ibv_qp_cap& cap = request.attributes.cap;
      auto result = js::object(env, {{"id", request.id},
                                     {"number", request.number},
                                     {"sendDepth", cap.max_send_wr},
                                     {"receiveDepth", cap.max_recv_wr},
                                     {"inlineBytes", cap.max_inline_data},
                                     {"hasThreadDomain", !request.thread.empty()},
                                     {"isExtended", request.extended_operations != 0}});
      if (request.numa_node) result.Set("numaNode", *request.numa_node);
      return result;
    });
  });
}

Napi::Value close_device(const SharedDevice& device, const Napi::CallbackInfo& call) {
  return js::later(call.Env(), [device] { device->close(); });
}

}  // namespace

void Device::close() {
  if (!context) return;
  for (const auto& engine : engines) engine->stop();
  for (const auto& link : clock_links) link->stop();
  destroy_all(queue_pairs, verbs->destroy_qp);
  connector.reset();
  destroy_all(shared_receive_queues, verbs->destroy_srq);
  destroy_all(address_handles, verbs->destroy_ah);
  destroy_all(completion_queues, verbs->destroy_cq);
  destroy_all(channels, verbs->destroy_comp_channel);
  destroy_all(regions, verbs->dereg_mr);
  thread_domains.free(*verbs);
  destroy_all(domains, verbs->dealloc_pd);
  verbs->close_device(context);
  context = nullptr;
  // Only now, because the device could wake their threads and write to their memory.
  engines.clear();
  clock_links.clear();
  buffers.clear();
}

Memory* Device::gpu_memory_at(uint64_t address) const {
  for (const auto& buffer : buffers) {
    if (!buffer->cpu_may_touch() && buffer->holds(address)) return buffer.get();
  }
  return nullptr;
}

void define_resource_calls(Napi::Object target, const SharedDevice& device) {
  define_call(target, device, "allocateBuffer", allocate_buffer);
  define_call(target, device, "allocateDomains", allocate_domains);
  define_call(target, device, "registerRegions", register_regions);
  define_call(target, device, "createCompletionQueues", create_completion_queues);
  define_call(target, device, "createSharedReceiveQueues", create_shared_receive_queues);
  define_call(target, device, "createQueuePairs", create_queue_pairs);
  define_call(target, device, "close", close_device);
}

void define_call(Napi::Object target, const SharedDevice& device, const char* name, DeviceCall method) {
  js::define(target, name, [device, method](const Napi::CallbackInfo& call) {
    if (!device->context) throw std::logic_error("the device is closed");
    return method(device, call);
  });
}

}  // namespace verbslab

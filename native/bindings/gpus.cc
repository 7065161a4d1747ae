// Lists GPUs, and asks adapters whether they can take their memory.
#include "bindings/device.h"
#include "bindings/js.h"
#include "memory/gpu.h"
#include "verbs/library.h"

namespace verbslab {
namespace {

Napi::Value list_gpus(const Napi::CallbackInfo& call) {
  const auto list = gpu_kind(call[0].As<Napi::String>()).list;
  return js::later(call.Env(), list, [](Napi::Env env, const std::vector<ListedGpu>& gpus) {
    return js::array(env, gpus, [&](const ListedGpu& gpu) {
      return js::object(env, {{"address", gpu.pci_address}, {"name", gpu.name}});
    });
  });
}

// Nothing states it. Given no descriptor, only a provider and a kernel that have the call get as far as
// saying so.
Napi::Value takes_dma_buf(const Napi::CallbackInfo& call) {
  const auto ask = [name = call[0].As<Napi::String>().Utf8Value()] {
    Device device(library::open(name));
    if (!device.verbs->reg_dmabuf_mr) return false;
    device.domains.push_back(js::made(device.verbs->alloc_pd(device.context), "ibv_alloc_pd"));
    device.verbs->reg_dmabuf_mr(device.domains.back(), 0, 0, 0, -1, 0);
    return errno != EOPNOTSUPP && errno != EPROTONOSUPPORT;
  };
  return js::later(call.Env(), ask, [](Napi::Env env, bool takes) { return Napi::Value::From(env, takes); });
}

}  // namespace

void define_gpu_calls(Napi::Object addon) {
  js::define(addon, "listGpus", list_gpus);
  js::define(addon, "takesDmaBuf", takes_dma_buf);
}

}  // namespace verbslab

// The addon's entry point. agent/addon.ts has its types.
#include "bindings/device.h"
#include "bindings/interface_statistics.h"
#include "bindings/js.h"
#include "engine/cores.h"

namespace verbslab {
namespace {

Napi::Value allowed_cores(const Napi::CallbackInfo& call) {
  CoreSet allowed;
  js::succeeded(sched_getaffinity(0, sizeof allowed.sets, allowed.sets), "sched_getaffinity");
  std::vector<int> cores;
  for (int core = 0; core < CoreSet::kCapacity; core++) {
    if (allowed.has(core)) cores.push_back(core);
  }
  return js::array(call.Env(), cores);
}

Napi::Object initialise(Napi::Env, Napi::Object addon) {
  define_adapter_calls(addon);
  define_gpu_calls(addon);
  define_interface_statistics(addon);
  js::define(addon, "allowedCores", allowed_cores);
  js::define(addon, "nowNs",
             [](const Napi::CallbackInfo& call) { return Napi::Value::From(call.Env(), clock::now()); });
  return addon;
}

}  // namespace

NODE_API_MODULE(verbslab, initialise)

}  // namespace verbslab

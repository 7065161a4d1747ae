// Starts, steers and reads engines and clock links. The device owns them, and frees them when it closes.
#include "bindings/engine_spec.h"
#include "engine/atomics.h"
#include "engine/collective.h"

namespace verbslab {
namespace {

template <typename Owned>
std::shared_ptr<Owned> alive(const std::weak_ptr<Owned>& handle) {
  if (auto owned = handle.lock()) return owned;
  throw std::logic_error("the device is closed");
}

Napi::Value failure_to_js(Napi::Env env, const Failure& failure) {
  const char* const causes[] = {"post",     "post-receive", "poll",    "completion", "receive-completion",
                                "mismatch", "immediate",    "backlog", "gpu-copy"};
  return js::object(env, {{"cause", causes[static_cast<int>(failure.cause)]},
                          {"queuePairNumber", failure.qp_number},
                          {"code", failure.code},
                          {"vendorCode", failure.vendor_code},
                          {"opcode", failure.opcode},
                          {"sequence", failure.sequence},
                          {"sizeBytes", failure.size_bytes},
                          {"offset", failure.mismatch.offset},
                          {"expected", failure.mismatch.expected},
                          {"found", failure.mismatch.found}});
}

Napi::Value status(Engine& engine, const Napi::CallbackInfo& call) {
  const Sender* const sender = engine.sender();
  const StopFlag::Report report = engine.stop_flag().report();
  auto result = js::object(
      call.Env(), {{"windowEnd", sender ? sender->window_end() : WindowEnd::kNotYet},
                   {"hasIntervals", sender && sender->recorder.has_intervals()},
                   {"completed", sender ? sender->completed.get() : 0},
                   {"outstanding", sender ? sender->outstanding() : 0},
                   {"neverPosted", sender ? sender->never_posted.get() : 0},
                   {"validated", engine.receiver().validated.get() + (sender ? sender->validated.get() : 0)},
                   {"lateStartNs", engine.late_start_ns()},
                   {"saturation", sender ? sender->saturation.share() : 0},
                   {"failedPosts", report.failed_posts},
                   {"failedPolls", report.failed_polls}});
  if (report.failure) result.Set("failure", failure_to_js(call.Env(), *report.failure));
  return result;
}

Napi::Value received(Engine& engine, const Napi::CallbackInfo& call) {
  std::vector<uint64_t> counts;
  for (size_t qp = 0; qp < engine.qp_count(); qp++) counts.push_back(engine.receiver().received(qp));
  return js::array(call.Env(), counts);
}

Napi::Value atomics_applied(Engine& engine, const Napi::CallbackInfo& call) {
  std::vector<uint64_t> counts;
  for (size_t index = 0; index < engine.qp_count(); index++) {
    const QpSpec& qp = engine.qp(index);
    counts.push_back(qp.serves_atomics ? atomics::steps_taken(qp) : 0);
  }
  return js::array(call.Env(), counts);
}

Sender& sender_of(Engine& engine) {
  if (!engine.sender()) throw std::logic_error("this engine only receives");
  return *engine.sender();
}

Napi::Value order_bursts(Engine& engine, const Napi::CallbackInfo& call) {
  const auto orders = js::list(call[0], [](Napi::Value value) {
    const js::Fields fields(value);
    return BurstOrder{fields.whole("dueNs"), static_cast<uint32_t>(fields.whole("cycle")),
                      static_cast<uint32_t>(fields.whole("qpIndex"))};
  });
  size_t taken = 0;
  while (taken < orders.size() && sender_of(engine).burst_orders.push(orders[taken])) taken++;
  engine.wake();
  return Napi::Value::From(call.Env(), taken);
}

Napi::Value take_burst_parts(Engine& engine, const Napi::CallbackInfo& call) {
  std::vector<uint64_t> cycles, due_ns, took_ns;
  for (Ring<BurstPart>& parts = sender_of(engine).burst_parts; parts.front(); parts.pop()) {
    cycles.push_back(parts.front()->cycle);
    due_ns.push_back(parts.front()->due_ns);
    took_ns.push_back(parts.front()->took_ns);
  }
  const Napi::Env env = call.Env();
  return js::object(env, {{"cycle", js::array(env, cycles)},
                          {"dueNs", js::array(env, due_ns)},
                          {"tookNs", js::array(env, took_ns)}});
}

Napi::Value keepsakes(Engine& engine, const Napi::CallbackInfo& call) {
  const Sender& sender = sender_of(engine);
  if (!sender.finished()) throw std::logic_error("the engine is still running");
  const Napi::Env env = call.Env();
  const auto traced_to_js = [&](const TracedOperation& traced) {
    return js::object(env, {{"sequence", traced.sequence},
                            {"qpIndex", traced.qp_index},
                            {"kind", traced.kind},
                            {"dueNs", traced.due_ns},
                            {"beforePostNs", traced.before_post_ns},
                            {"afterPostNs", traced.after_post_ns},
                            {"completedNs", traced.completed_ns}});
  };
  return js::object(env, {{"trace", js::array(env, sender.trace, traced_to_js)},
                          {"samplesNs", js::array(env, sender.last_samples_ns)}});
}

Napi::Value collective_result(Engine& engine, const Napi::CallbackInfo& call) {
  const Sender& sender = sender_of(engine);
  if (!sender.finished()) throw std::logic_error("the engine is still running");
  const CollectiveResult& result = static_cast<const Collective&>(sender).result();
  const Napi::Env env = call.Env();
  std::vector<uint64_t> buckets, counts;
  for (unsigned bucket = 0; bucket < kBuckets; bucket++) {
    if (result.time_buckets[bucket] == 0) continue;
    buckets.push_back(bucket);
    counts.push_back(result.time_buckets[bucket]);
  }
  const auto time = js::object(env, {{"buckets", js::array(env, buckets)},
                                     {"counts", js::array(env, counts)},
                                     {"sumNs", result.sum_ns},
                                     {"minNs", std::min(result.min_ns, result.max_ns)},
                                     {"maxNs", result.max_ns}});
  return js::object(env, {{"iterations", result.iterations},
                          {"time", time},
                          {"validated", result.validated},
                          {"busyNs", result.busy_ns},
                          {"sent", js::array(env, result.sent)},
                          {"sendingNs", js::array(env, result.sending_ns)},
                          {"queued", js::array(env, result.queued)},
                          {"queuedNs", js::array(env, result.queued_ns)}});
}

template <typename Number>
Napi::Value typed_array(Napi::Env env, const std::vector<Number>& numbers) {
  auto array = Napi::TypedArrayOf<Number>::New(env, numbers.size());
  std::copy(numbers.begin(), numbers.end(), array.Data());
  return array;
}

Napi::Value intervals_to_js(Napi::Env env, const std::vector<Interval>& intervals) {
  return js::array(env, intervals, [&](const Interval& interval) {
    return js::object(env, {{"stage", interval.stage},
                            {"index", interval.index},
                            {"startNs", interval.start_ns},
                            {"endNs", interval.end_ns},
                            {"tallies", typed_array(env, interval.tallies)},
                            {"buckets", typed_array(env, interval.buckets)},
                            {"counts", typed_array(env, interval.counts)}});
  });
}

Napi::Value engine_to_js(Napi::Env env, const std::weak_ptr<Engine>& handle) {
  using Call = const Napi::CallbackInfo&;
  auto target = js::object(env, {{"threads", alive(handle)->thread_count()}});
  const auto define = [&](const char* name, auto method) {
    js::define(target, name, [handle, method](Call call) { return method(*alive(handle), call); });
  };
  define("status", status);
  define("received", received);
  define("atomicsApplied", atomics_applied);
  define("orderBursts", order_bursts);
  define("takeBurstParts", take_burst_parts);
  define("keepsakes", keepsakes);
  define("collectiveResult", collective_result);
  define("pin", [](Engine& engine, Call call) {
    const int error = engine.pin(call[0].As<Napi::Number>().Uint32Value(), js::numbers<int>(call[1]));
    return Napi::Value::From(call.Env(), error);
  });
  define("start", [](Engine& engine, Call call) {
    engine.start(call[0].As<Napi::Number>().Int64Value());
    return call.Env().Undefined();
  });
  define("correctClock", [](Engine& engine, Call call) {
    sender_of(engine).clock_correction_ns.store(call[0].As<Napi::Number>().Int64Value());
    return call.Env().Undefined();
  });
  js::define(target, "takeIntervals", [handle](Call call) {
    const auto take = [engine = alive(handle)] { return sender_of(*engine).recorder.take_intervals(); };
    return js::later(call.Env(), take, intervals_to_js);
  });
  js::define(target, "stop", [handle](Call call) {
    return js::later(call.Env(), [engine = alive(handle)] { engine->stop(); });
  });
  return target;
}

Napi::Value create_engine(const SharedDevice& device, const Napi::CallbackInfo& call) {
  auto work = [device, spec = read_engine_spec(*device, js::Fields(call[0]))]() mutable {
    const OnCores near(device->near_cores);
    return std::weak_ptr(device->engines.emplace_back(std::make_shared<Engine>(std::move(spec))));
  };
  return js::later(call.Env(), std::move(work), engine_to_js);
}

Napi::Value create_clock_link(const SharedDevice& device, const Napi::CallbackInfo& call) {
  const js::Fields fields(call[0]);
  ClockLinkSpec spec{device->verbs,
                     fields.flag("isReference"),
                     {},
                     fields.whole("address"),
                     static_cast<uint32_t>(fields.whole("localKey"))};
  for (const size_t id : js::numbers<size_t>(fields["queuePairs"]))
    spec.queue_pairs.push_back(device->queue_pairs.at(id));
  const std::weak_ptr handle = device->clock_links.emplace_back(std::make_shared<ClockLink>(std::move(spec)));
  auto target = Napi::Object::New(call.Env());
  js::define(target, "start", [handle](const Napi::CallbackInfo& call) {
    alive(handle)->start();
    return call.Env().Undefined();
  });
  js::define(target, "comparison", [handle](const Napi::CallbackInfo& call) {
    const ClockLink::Comparison latest = alive(handle)->comparison();
    return js::object(call.Env(), {{"rounds", latest.rounds},
                                   {"offsetNs", latest.offset_ns},
                                   {"worstErrorNs", latest.worst_error_ns},
                                   {"broken", latest.broken}});
  });
  return target;
}

}  // namespace

void define_engine_calls(Napi::Object target, const SharedDevice& device) {
  define_call(target, device, "createEngine", create_engine);
  define_call(target, device, "createClockLink", create_clock_link);
}

}  // namespace verbslab

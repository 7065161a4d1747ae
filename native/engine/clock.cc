#include "engine/clock.h"

#include <chrono>
#include <fstream>
#include <mutex>
#include <string>
#include <thread>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace verbslab::clock {
namespace {

// 0 on a thread that keeps real time.
thread_local uint64_t test_now_ns = 0;

uint64_t system_ns() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

#if defined(__x86_64__)
struct Reading {
  uint64_t ns, cycles;
};

// The tightest of a few tries, so that an interrupt between the two clocks does not count.
Reading read_both() {
  Reading best{};
  uint64_t best_gap = kNever;
  for (int attempt = 0; attempt < 16; attempt++) {
    const uint64_t before = __rdtsc();
    const uint64_t ns = system_ns();
    _mm_lfence();
    const uint64_t gap = __rdtsc() - before;
    if (gap < best_gap) best = {ns, before + gap / 2}, best_gap = gap;
  }
  return best;
}

// The counter must tick at one rate, and the kernel must have found it in step across cores.
bool cycles_are_trustworthy() {
  unsigned a, b, c, d;
  if (!__get_cpuid(0x80000007, &a, &b, &c, &d) || !(d & 1u << 8)) return false;
  std::string source;
  std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
  return source == "tsc";
}
#endif

const bool started = [] {
#if defined(__x86_64__)
  const Reading first = read_both();
  state.base_ns = first.ns;
  state.base_cycles = first.cycles;
#else
  state.base_ns = system_ns();
#endif
  return true;
}();

}  // namespace

void calibrate() {
#if defined(__x86_64__)
  static std::once_flag once;
  std::call_once(once, [] {
    if (state.source != Source::kSystem || !cycles_are_trustworthy()) return;
    // Each reading is good to some 20 ns, so 30 ms gives the rate to about one part in a million.
    sleep_for(elapsed(now(), 30 * kMillisecond));
    const Reading last = read_both();
    state.ns_per_cycle_q32 =
        (static_cast<unsigned __int128>(last.ns - state.base_ns) << 32) / (last.cycles - state.base_cycles);
    state.source = Source::kCycles;
  });
#endif
}

void use_test_clock(uint64_t step_ns) {
  state.test_step_ns = step_ns;
  state.source = Source::kTest;
}

void enter_test_time(uint64_t now_ns) { test_now_ns = now_ns; }

uint64_t now_without_cycles() {
  if (state.source == Source::kTest && test_now_ns != 0) return test_now_ns += state.test_step_ns;
  return system_ns() - state.base_ns;
}

void sleep_for(uint64_t ns) {
  if (test_now_ns != 0) {
    test_now_ns += ns;
  } else {
    std::this_thread::sleep_for(std::chrono::nanoseconds(ns));
  }
}

}  // namespace verbslab::clock

// Nanoseconds since the addon was loaded, from the cycle counter where that can be trusted.
#pragma once

#include <cstdint>
#include <ctime>

#if defined(__x86_64__)
#include <x86intrin.h>
#endif

namespace verbslab::clock {

constexpr uint64_t kNever = UINT64_MAX;
constexpr uint64_t kSecond = 1'000'000'000;
constexpr uint64_t kMillisecond = 1'000'000;
constexpr uint64_t kMicrosecond = 1'000;

enum class Source { kSystem, kCycles, kTest };

struct State {
  Source source = Source::kSystem;
  uint64_t base_ns = 0;
  uint64_t base_cycles = 0;
  uint64_t ns_per_cycle_q32 = 0;
  uint64_t test_step_ns = 0;
};

inline State state;

// Measures the cycle counter against the system's clock, once. May sleep for some milliseconds.
void calibrate();

// From now on, a thread that calls enter_test_time() sees time move only by its own reads and sleeps.
void use_test_clock(uint64_t step_ns);
void enter_test_time(uint64_t now_ns);

uint64_t now_without_cycles();

[[gnu::always_inline]] inline uint64_t now() {
#if defined(__x86_64__)
  if (__builtin_expect(state.source == Source::kCycles, 1)) {
    return static_cast<unsigned __int128>(__rdtsc() - state.base_cycles) * state.ns_per_cycle_q32 >> 32;
  }
#endif
  return now_without_cycles();
}

// For the end of a measurement: the processor may not read the counter before earlier loads are done.
[[gnu::always_inline]] inline uint64_t now_after_loads() {
#if defined(__x86_64__)
  _mm_lfence();
#endif
  return now();
}

// Two cores' counters can differ by a few cycles.
inline uint64_t elapsed(uint64_t from_ns, uint64_t to_ns) { return to_ns > from_ns ? to_ns - from_ns : 0; }

void sleep_for(uint64_t ns);

}  // namespace verbslab::clock

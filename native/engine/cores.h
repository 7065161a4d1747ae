// A set of cores for the affinity calls. One cpu_set_t holds 1,024, and a kernel with room for more
// refuses to fill it.
#pragma once

#include <sched.h>

#include <vector>

namespace verbslab {

struct CoreSet {
  // The most that Linux can be built for.
  static constexpr int kCapacity = 8192;

  explicit CoreSet(const std::vector<int>& cores = {}) {
    for (const int core : cores) CPU_SET_S(core, sizeof sets, sets);
  }

  bool has(int core) const { return CPU_ISSET_S(core, sizeof sets, sets); }

  cpu_set_t sets[kCapacity / CPU_SETSIZE]{};
};

// Keeps the calling thread to the given cores, if there are any, for as long as it lives. A page comes from
// the node of the thread that first touches it, which places memory even where a container refuses mbind.
class OnCores {
 public:
  explicit OnCores(const std::vector<int>& cores) {
    const CoreSet wanted(cores);
    moved_ = !cores.empty() && sched_getaffinity(0, sizeof before_.sets, before_.sets) == 0 &&
             sched_setaffinity(0, sizeof wanted.sets, wanted.sets) == 0;
  }
  ~OnCores() {
    if (moved_) sched_setaffinity(0, sizeof before_.sets, before_.sets);
  }
  OnCores(const OnCores&) = delete;
  OnCores& operator=(const OnCores&) = delete;

 private:
  CoreSet before_;
  bool moved_;
};

}  // namespace verbslab

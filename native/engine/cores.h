// A set of cores for the affinity calls. One cpu_set_t holds 1,024, and a kernel with room for more
// refuses to fill it.
#pragma once

#include <sched.h>

namespace verbslab {

struct CoreSet {
  // The most that Linux can be built for.
  static constexpr int kCapacity = 8192;

  void add(int core) { CPU_SET_S(core, sizeof sets, sets); }
  bool has(int core) const { return CPU_ISSET_S(core, sizeof sets, sets); }

  cpu_set_t sets[kCapacity / CPU_SETSIZE]{};
};

}  // namespace verbslab

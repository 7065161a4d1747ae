// The verbs table of a real library, loaded at run time so that hosts without one can still use tcp.
#pragma once

#include <string>
#include <vector>

#include "verbs/table.h"

namespace verbslab::library {

// Both load libibverbs.so.1, or what VERBSLAB_LIBIBVERBS names, on first use. They throw
// std::runtime_error if it cannot be loaded, and std::system_error if a call into it fails.
std::vector<std::string> device_names();
OpenedDevice open(const std::string& name);

}  // namespace verbslab::library

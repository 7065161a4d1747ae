#pragma once

#include "bindings/device.h"
#include "bindings/js.h"

namespace verbslab {

EngineSpec read_engine_spec(const Device& device, const js::Fields& fields);

}  // namespace verbslab

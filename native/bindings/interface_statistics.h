#pragma once

#include <napi.h>

namespace verbslab {

void define_interface_statistics(Napi::Object addon);

}  // namespace verbslab

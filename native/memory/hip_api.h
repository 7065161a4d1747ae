// What we use of HIP's API. test/native/gpu_declarations.cc holds it to the real headers.
#pragma once

#include <cstddef>
#include <cstdint>

namespace verbslab::hip {

constexpr int kErrorNoDevice = 100;
constexpr int kHostToDevice = 1, kDeviceToHost = 2;

// Each as X(symbol, result, parameters). A result that is a number is 0 for success.
#define VERBSLAB_HIP_CALLS(X)                          \
  X(hipGetErrorName, const char*, (int))               \
  X(hipGetDeviceCount, int, (int*))                    \
  X(hipDeviceGetName, int, (char*, int, int))          \
  X(hipDeviceGetPCIBusId, int, (char*, int, int))      \
  X(hipSetDevice, int, (int))                          \
  X(hipMalloc, int, (void**, size_t))                  \
  X(hipFree, int, (void*))                             \
  X(hipMemset, int, (void*, int, size_t))              \
  X(hipMemcpy, int, (void*, const void*, size_t, int)) \
  X(hipDeviceSynchronize, int, ())

// It is in the HSA runtime, which HIP's library loads. Older releases lack it, and HIP's own call is newer
// still.
#define VERBSLAB_HIP_OPTIONAL_CALLS(X) \
  X(hsa_amd_portable_export_dmabuf, int, (const void*, size_t, int*, uint64_t*))

}  // namespace verbslab::hip

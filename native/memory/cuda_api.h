// What we use of the CUDA driver's API. test/native/gpu_declarations.cc holds it to the real cuda.h.
#pragma once

#include <cstddef>

namespace verbslab::cuda {

struct Context;
using DevicePointer = unsigned long long;

constexpr int kErrorNoDevice = 100;
constexpr int kAttributeDmaBufSupported = 124;
constexpr int kPointerSyncMemops = 6;
constexpr int kHandleDmaBufFd = 1;

// Each as X(symbol, parameters). All return a CUresult, which is 0 for success.
#define VERBSLAB_CUDA_CALLS(X)                                             \
  X(cuInit, (unsigned))                                                    \
  X(cuGetErrorName, (int, const char**))                                   \
  X(cuDeviceGetCount, (int*))                                              \
  X(cuDeviceGet, (int*, int))                                              \
  X(cuDeviceGetName, (char*, int, int))                                    \
  X(cuDeviceGetPCIBusId, (char*, int, int))                                \
  X(cuDeviceGetAttribute, (int*, int, int))                                \
  X(cuDevicePrimaryCtxRetain, (verbslab::cuda::Context**, int))            \
  X(cuCtxSetCurrent, (verbslab::cuda::Context*))                           \
  X(cuMemAlloc_v2, (verbslab::cuda::DevicePointer*, size_t))               \
  X(cuMemFree_v2, (verbslab::cuda::DevicePointer))                         \
  X(cuMemsetD8_v2, (verbslab::cuda::DevicePointer, unsigned char, size_t)) \
  X(cuMemcpyHtoD_v2, (verbslab::cuda::DevicePointer, const void*, size_t)) \
  X(cuMemcpyDtoH_v2, (void*, verbslab::cuda::DevicePointer, size_t))       \
  X(cuPointerSetAttribute, (const void*, int, verbslab::cuda::DevicePointer))

// Older drivers lack it.
#define VERBSLAB_CUDA_OPTIONAL_CALLS(X) \
  X(cuMemGetHandleForAddressRange, (void*, verbslab::cuda::DevicePointer, size_t, int, unsigned long long))

}  // namespace verbslab::cuda

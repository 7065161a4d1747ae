// Compiles only if what we declare of CUDA, with -DWITH_CUDA, or else of HIP, is what their own headers
// declare.
#include "as_we_declare.h"

#ifdef WITH_CUDA
#include <cuda.h>

#include "memory/cuda_api.h"
#else
// Leaves out the templates that share their names with the calls.
#define __HIP_DISABLE_CPP_FUNCTIONS__
#define __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#ifdef WITH_DMA_BUF
#include <hsa/hsa_ext_amd.h>
#endif

#include "memory/hip_api.h"
#endif

#ifdef WITH_CUDA
template <>
struct Ours<CUctx_st> {
  using type = verbslab::cuda::Context;
};
#define SAME_IN_CUDA(symbol, parameters) SAME(symbol, int, parameters)
VERBSLAB_CUDA_CALLS(SAME_IN_CUDA)
static_assert(verbslab::cuda::kErrorNoDevice == CUDA_ERROR_NO_DEVICE);
static_assert(verbslab::cuda::kPointerSyncMemops == CU_POINTER_ATTRIBUTE_SYNC_MEMOPS);
#if CUDA_VERSION >= 11070
VERBSLAB_CUDA_OPTIONAL_CALLS(SAME_IN_CUDA)
static_assert(verbslab::cuda::kAttributeDmaBufSupported == CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED);
static_assert(verbslab::cuda::kHandleDmaBufFd == CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD);
#endif
#else
VERBSLAB_HIP_CALLS(SAME)
static_assert(verbslab::hip::kErrorNoDevice == hipErrorNoDevice);
static_assert(verbslab::hip::kHostToDevice == hipMemcpyHostToDevice);
static_assert(verbslab::hip::kDeviceToHost == hipMemcpyDeviceToHost);
#ifdef WITH_DMA_BUF
VERBSLAB_HIP_OPTIONAL_CALLS(SAME)
#endif
#endif

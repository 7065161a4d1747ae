// The memory of NVIDIA's GPUs, through the driver's own library.
#include <unistd.h>

#include <map>
#include <mutex>

#include "memory/cuda_api.h"
#include "memory/gpu.h"
#include "verbs/shared_library.h"

namespace verbslab {
namespace cuda {
namespace {

struct Driver {
#define DECLARE(symbol, parameters) int(*symbol) parameters;
  VERBSLAB_CUDA_CALLS(DECLARE)
  VERBSLAB_CUDA_OPTIONAL_CALLS(DECLARE)
#undef DECLARE

  Driver() {
    const SharedLibrary library("the CUDA driver's library", "VERBSLAB_LIBCUDA", {"libcuda.so.1"});
#define REQUIRED(symbol, parameters) library.required(symbol, #symbol);
#define OPTIONAL(symbol, parameters) library.optional(symbol, #symbol);
    VERBSLAB_CUDA_CALLS(REQUIRED)
    VERBSLAB_CUDA_OPTIONAL_CALLS(OPTIONAL)
#undef REQUIRED
#undef OPTIONAL
  }
};

const Driver& driver() {
  static const Driver loaded;
  return loaded;
}

void check(int result, const char* call) {
  if (result == 0) return;
  const char* name = nullptr;
  driver().cuGetErrorName(result, &name);
  throw GpuError(std::string(call) + ": " + (name ? name : "error " + std::to_string(result)), result);
}

int device_at(int ordinal) {
  int device;
  check(driver().cuDeviceGet(&device, ordinal), "cuDeviceGet");
  return device;
}

// It is kept until the agent ends, since making one is slow and an agent serves many runs.
Context* context_of(int device) {
  static std::mutex mutex;
  static std::map<int, Context*> contexts;
  const std::lock_guard lock(mutex);
  Context*& context = contexts[device];
  if (!context) check(driver().cuDevicePrimaryCtxRetain(&context, device), "cuDevicePrimaryCtxRetain");
  return context;
}

class Allocation : public Memory {
 public:
  explicit Allocation(int ordinal) : device_(device_at(ordinal)), context_(context_of(device_)) {}

  // Apart from the constructor, so that the destructor frees what a failure here leaves.
  void allocate(size_t bytes) {
    bytes_ = whole_gpu_pages(bytes);
    check(here().cuMemAlloc_v2(&start_, bytes_ + kGpuPageBytes), "cuMemAlloc");
    address_ = whole_gpu_pages(start_);
    // Without this, a copy may return before its bytes are in the GPU, and the adapter would send stale ones.
    const unsigned synchronous = 1;
    check(here().cuPointerSetAttribute(&synchronous, kPointerSyncMemops, start_), "cuPointerSetAttribute");
    check(here().cuMemsetD8_v2(address_, 0, bytes_), "cuMemsetD8");
  }

  ~Allocation() override {
    if (dma_buf_.fd >= 0) close(dma_buf_.fd);
    if (start_ && driver().cuCtxSetCurrent(context_) == 0) driver().cuMemFree_v2(start_);
  }

  bool cpu_may_touch() const override { return false; }

  void copy_in(uint64_t to, const void* from, size_t bytes) const override {
    check(here().cuMemcpyHtoD_v2(to, from, bytes), "cuMemcpyHtoD");
  }

  void copy_out(void* to, uint64_t from, size_t bytes) const override {
    check(here().cuMemcpyDtoH_v2(to, from, bytes), "cuMemcpyDtoH");
  }

  DmaBuf dma_buf() override {
    if (dma_buf_.fd >= 0) return dma_buf_;
    int supported = 0;
    // A driver that does not know the attribute refuses the question.
    here().cuDeviceGetAttribute(&supported, kAttributeDmaBufSupported, device_);
    if (!supported || !driver().cuMemGetHandleForAddressRange)
      throw std::runtime_error("the CUDA driver exports no dma-buf for this GPU");
    int fd;
    check(here().cuMemGetHandleForAddressRange(&fd, address_, bytes_, kHandleDmaBufFd, 0),
          "cuMemGetHandleForAddressRange");
    return dma_buf_ = {fd, 0};
  }

 private:
  // Each thread has a current context of its own, and calls come from the engine's threads and Node's.
  const Driver& here() const {
    check(driver().cuCtxSetCurrent(context_), "cuCtxSetCurrent");
    return driver();
  }

  const int device_;
  Context* const context_;
  DevicePointer start_ = 0;
  DmaBuf dma_buf_;
};

std::vector<ListedGpu> list() {
  const int started = driver().cuInit(0);
  if (started == kErrorNoDevice) return {};
  check(started, "cuInit");
  int count;
  check(driver().cuDeviceGetCount(&count), "cuDeviceGetCount");
  std::vector<ListedGpu> gpus;
  for (int ordinal = 0; ordinal < count; ordinal++) {
    char address[32]{}, name[256]{};
    check(driver().cuDeviceGetPCIBusId(address, sizeof address - 1, device_at(ordinal)),
          "cuDeviceGetPCIBusId");
    check(driver().cuDeviceGetName(name, sizeof name - 1, device_at(ordinal)), "cuDeviceGetName");
    gpus.push_back({address, name});
  }
  return gpus;
}

std::unique_ptr<Memory> allocate(int ordinal, size_t bytes) {
  check(driver().cuInit(0), "cuInit");
  auto memory = std::make_unique<Allocation>(ordinal);
  memory->allocate(bytes);
  return memory;
}

}  // namespace
}  // namespace cuda

const GpuKind kCuda{cuda::list, cuda::allocate};

}  // namespace verbslab

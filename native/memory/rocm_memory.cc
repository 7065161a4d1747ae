// The memory of AMD's GPUs, through HIP.
#include <unistd.h>

#include "memory/gpu.h"
#include "memory/hip_api.h"
#include "verbs/shared_library.h"

namespace verbslab {
namespace hip {
namespace {

struct Runtime {
#define DECLARE(symbol, Result, parameters) Result(*symbol) parameters;
  VERBSLAB_HIP_CALLS(DECLARE)
  VERBSLAB_HIP_OPTIONAL_CALLS(DECLARE)
#undef DECLARE

  Runtime() {
    // ROCm is often installed where only a login shell's settings lead the loader.
    const SharedLibrary library("HIP's library", "VERBSLAB_LIBHIP",
                                {"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                 "/opt/rocm/lib/libamdhip64.so", "/opt/rocm/lib/libamdhip64.so.7",
                                 "/opt/rocm/lib/libamdhip64.so.6", "/opt/rocm/lib/libamdhip64.so.5"});
#define REQUIRED(symbol, Result, parameters) library.required(symbol, #symbol);
#define OPTIONAL(symbol, Result, parameters) library.optional(symbol, #symbol);
    VERBSLAB_HIP_CALLS(REQUIRED)
    VERBSLAB_HIP_OPTIONAL_CALLS(OPTIONAL)
#undef REQUIRED
#undef OPTIONAL
  }
};

const Runtime& runtime() {
  static const Runtime loaded;
  return loaded;
}

void check(int result, const char* call) {
  if (result != 0) throw GpuError(std::string(call) + ": " + runtime().hipGetErrorName(result), result);
}

void* pointer(uint64_t address) { return reinterpret_cast<void*>(address); }

class Allocation : public Memory {
 public:
  explicit Allocation(int ordinal) : ordinal_(ordinal) {}

  // Apart from the constructor, so that the destructor frees what a failure here leaves.
  void allocate(size_t bytes) {
    bytes_ = whole_gpu_pages(bytes);
    check(here().hipMalloc(&start_, bytes_ + kGpuPageBytes), "hipMalloc");
    address_ = whole_gpu_pages(reinterpret_cast<uintptr_t>(start_));
    check(here().hipMemset(pointer(address_), 0, bytes_), "hipMemset");
    finish();
  }

  ~Allocation() override {
    if (dma_buf_.fd >= 0) close(dma_buf_.fd);
    if (start_ && runtime().hipSetDevice(ordinal_) == 0) runtime().hipFree(start_);
  }

  bool cpu_may_touch() const override { return false; }

  void copy_in(uint64_t to, const void* from, size_t bytes) const override {
    check(here().hipMemcpy(pointer(to), from, bytes, kHostToDevice), "hipMemcpy");
    finish();
  }

  void copy_out(void* to, uint64_t from, size_t bytes) const override {
    check(here().hipMemcpy(to, pointer(from), bytes, kDeviceToHost), "hipMemcpy");
  }

  DmaBuf dma_buf() override {
    if (dma_buf_.fd >= 0) return dma_buf_;
    const auto make = here().hsa_amd_portable_export_dmabuf;
    if (!make) throw std::runtime_error("this ROCm is too old to export a dma-buf");
    DmaBuf made;
    if (const int status = make(pointer(address_), bytes_, &made.fd, &made.offset))
      throw GpuError("hsa_amd_portable_export_dmabuf: status " + std::to_string(status), status);
    return dma_buf_ = made;
  }

 private:
  // Each thread has a current device of its own, and calls come from the engine's threads and Node's.
  const Runtime& here() const {
    check(runtime().hipSetDevice(ordinal_), "hipSetDevice");
    return runtime();
  }

  // What stores into the GPU may return before it is done, and the adapter would then send stale bytes.
  static void finish() { check(runtime().hipDeviceSynchronize(), "hipDeviceSynchronize"); }

  const int ordinal_;
  void* start_ = nullptr;
  DmaBuf dma_buf_;
};

std::vector<ListedGpu> list() {
  int count;
  const int counted = runtime().hipGetDeviceCount(&count);
  if (counted == kErrorNoDevice) return {};
  check(counted, "hipGetDeviceCount");
  std::vector<ListedGpu> gpus;
  for (int ordinal = 0; ordinal < count; ordinal++) {
    char address[32]{}, name[256]{};
    check(runtime().hipDeviceGetPCIBusId(address, sizeof address - 1, ordinal), "hipDeviceGetPCIBusId");
    check(runtime().hipDeviceGetName(name, sizeof name - 1, ordinal), "hipDeviceGetName");
    gpus.push_back({address, name});
  }
  return gpus;
}

std::unique_ptr<Memory> allocate(int ordinal, size_t bytes) {
  auto memory = std::make_unique<Allocation>(ordinal);
  memory->allocate(bytes);
  return memory;
}

}  // namespace
}  // namespace hip

const GpuKind kRocm{hip::list, hip::allocate};

}  // namespace verbslab

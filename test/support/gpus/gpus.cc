// Stands in for libcuda and libamdhip64, with two GPUs. It is as strict as their manuals allow the real ones
// to be.
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <map>
#include <mutex>
#include <vector>

#include "memory/cuda_api.h"
#include "memory/hip_api.h"
#include "stand-in.h"

// With our own declarations in sight, a definition that differs from one does not compile.
#define CUDA(symbol, parameters) EXPORT int symbol parameters;
#define HIP(symbol, Result, parameters) EXPORT Result symbol parameters;
VERBSLAB_CUDA_CALLS(CUDA)
VERBSLAB_CUDA_OPTIONAL_CALLS(CUDA)
VERBSLAB_HIP_CALLS(HIP)
VERBSLAB_HIP_OPTIONAL_CALLS(HIP)

namespace {

using namespace stand_in;
using verbslab::cuda::Context;
using verbslab::cuda::DevicePointer;

enum Result {
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotStarted = 3,
  kNoContext = 201,
  kNotSupported = 801,
  kUnknown = 999
};
// The libraries' order is not that of the addresses.
const char* const kAddresses[] = {"0000:9A:00.0", "0000:1B:00.0"};
constexpr uint64_t kPage = 4096, kGpuBytes = uint64_t{1} << 30;
// An allocation is aligned to no more than this.
constexpr uint64_t kSkew = 256;

struct Allocation {
  int gpu, file;
  uint64_t bytes;
  bool synchronous;
  // A copy into the GPU that has returned, and has not landed yet.
  uint64_t late_offset;
  std::vector<char> late;

  void land() {
    if (pwrite(file, late.data(), late.size(), late_offset) < 0) std::abort();
    late.clear();
  }
};

std::mutex mutex;
std::map<uint64_t, Allocation> allocations;
uint64_t next_start = kDeviceStart;
long copies = 0;
bool started = false;
char contexts[2];
thread_local int current_gpu = -1;

template <typename Work>
int at(uint64_t address, size_t bytes, Work work) {
  const std::lock_guard lock(mutex);
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return kInvalidValue;
  auto& [start, allocation] = *--found;
  if (address + bytes > start + allocation.bytes) return kInvalidValue;
  return allocation.gpu == current_gpu ? work(allocation, address - start) : kNoContext;
}

int allocate(uint64_t& address, size_t bytes) {
  if (current_gpu < 0) return kNoContext;
  if (bytes > kGpuBytes) return kOutOfMemory;
  const std::lock_guard lock(mutex);
  Allocation made{current_gpu, memfd_create("gpu", MFD_CLOEXEC), bytes + kSkew, false, 0, {}};
  // What the last user left there.
  made.late.assign(made.bytes, '\xa5');
  made.land();
  void* const start = reinterpret_cast<void*>(next_start);
  if (mmap(start, made.bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != start) return kUnknown;
  allocations[next_start] = made;
  address = next_start + kSkew;
  next_start += 2 * kGpuBytes;
  std::fprintf(stderr, "stand-in: allocated on %s\n", kAddresses[current_gpu]);
  return 0;
}

int release(uint64_t address) {
  return at(address, 0, [&](Allocation& allocation, uint64_t offset) -> int {
    if (offset != kSkew) return kInvalidValue;
    close(allocation.file);
    std::fprintf(stderr, "stand-in: freed on %s\n", kAddresses[allocation.gpu]);
    return allocations.erase(address - offset), 0;
  });
}

bool copy_fails() { return ++copies == setting("STAND_IN_FAILING_COPY"); }

int store(uint64_t address, std::vector<char> bytes) {
  return at(address, bytes.size(), [&](Allocation& allocation, uint64_t offset) -> int {
    if (copy_fails()) return kUnknown;
    allocation.land();
    allocation.late_offset = offset;
    allocation.late = std::move(bytes);
    if (allocation.synchronous) allocation.land();
    return 0;
  });
}

int copy_in(uint64_t to, const void* from, size_t bytes) {
  return store(to, {static_cast<const char*>(from), static_cast<const char*>(from) + bytes});
}

int copy_out(void* to, uint64_t from, size_t bytes) {
  return at(from, bytes, [&](Allocation& allocation, uint64_t offset) -> int {
    allocation.land();
    return copy_fails() || pread(allocation.file, to, bytes, offset) < 0 ? kUnknown : 0;
  });
}

const char* name_of(int result) {
  return result == kOutOfMemory ? "STAND_IN_OUT_OF_MEMORY" : "STAND_IN_ERROR";
}
uint64_t number(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }
int write_text(char* out, int room, const char* text) { return std::snprintf(out, room, "%s", text), 0; }

}  // namespace

int stand_in::file_at(uint64_t address, uint64_t& offset) {
  const std::lock_guard lock(mutex);
  offset = (address - kDeviceStart) % (2 * kGpuBytes);
  const auto found = allocations.find(address - offset);
  return found == allocations.end() ? -1 : found->second.file;
}

int cuInit(unsigned) {
  return setting("STAND_IN_NO_GPU") ? verbslab::cuda::kErrorNoDevice : (started = true, 0);
}
int cuGetErrorName(int result, const char** name) { return *name = name_of(result), 0; }
int cuDeviceGetCount(int* count) { return *count = 2, started ? 0 : kNotStarted; }
// A device is not its ordinal.
int cuDeviceGet(int* device, int ordinal) { return *device = 100 + ordinal, started ? 0 : kNotStarted; }
int cuDeviceGetName(char* name, int room, int) { return write_text(name, room, "Stand-in GPU"); }
int cuDeviceGetPCIBusId(char* id, int room, int device) {
  return write_text(id, room, kAddresses[device - 100]);
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
  *value = !setting("STAND_IN_GPU_LACKS_DMA_BUF");
  return attribute == verbslab::cuda::kAttributeDmaBufSupported ? 0 : kInvalidValue;
}

int cuDevicePrimaryCtxRetain(Context** context, int device) {
  return *context = reinterpret_cast<Context*>(contexts + device - 100), 0;
}

int cuCtxSetCurrent(Context* context) { return current_gpu = reinterpret_cast<char*>(context) - contexts, 0; }

int cuMemAlloc_v2(DevicePointer* pointer, size_t bytes) {
  uint64_t address = 0;
  const int result = allocate(address, bytes);
  return *pointer = address, result;
}

int cuMemFree_v2(DevicePointer pointer) { return release(pointer); }
int cuMemsetD8_v2(DevicePointer to, unsigned char value, size_t bytes) {
  return store(to, std::vector<char>(bytes, value));
}
int cuMemcpyHtoD_v2(DevicePointer to, const void* from, size_t bytes) { return copy_in(to, from, bytes); }
int cuMemcpyDtoH_v2(void* to, DevicePointer from, size_t bytes) { return copy_out(to, from, bytes); }

int cuPointerSetAttribute(const void* value, int attribute, DevicePointer pointer) {
  if (attribute != verbslab::cuda::kPointerSyncMemops) return kInvalidValue;
  return at(pointer, 0, [&](Allocation& allocation, uint64_t) {
    return allocation.synchronous = *static_cast<const unsigned*>(value), 0;
  });
}

int cuMemGetHandleForAddressRange(void* handle, DevicePointer pointer, size_t bytes, int type,
                                  unsigned long long) {
  if (setting("STAND_IN_GPU_LACKS_DMA_BUF")) return kNotSupported;
  if (type != verbslab::cuda::kHandleDmaBufFd || pointer % kPage != 0 || bytes % kPage != 0)
    return kInvalidValue;
  return at(pointer, bytes, [&](Allocation& allocation, uint64_t offset) {
    // This dma-buf begins at the pointer. The adapter takes the file's position for its start.
    lseek(*static_cast<int*>(handle) = dup(allocation.file), offset, SEEK_SET);
    return 0;
  });
}

const char* hipGetErrorName(int result) { return name_of(result); }
int hipGetDeviceCount(int* count) {
  return *count = 2, setting("STAND_IN_NO_GPU") ? verbslab::hip::kErrorNoDevice : 0;
}
int hipDeviceGetName(char* name, int room, int) { return write_text(name, room, "Stand-in GPU"); }
int hipDeviceGetPCIBusId(char* id, int room, int gpu) { return write_text(id, room, kAddresses[gpu]); }
int hipSetDevice(int gpu) { return current_gpu = gpu, 0; }

int hipMalloc(void** pointer, size_t bytes) {
  uint64_t address = 0;
  const int result = allocate(address, bytes);
  return *pointer = reinterpret_cast<void*>(address), result;
}

int hipFree(void* pointer) { return release(number(pointer)); }
int hipMemset(void* to, int value, size_t bytes) {
  return store(number(to), std::vector<char>(bytes, value));
}

int hipMemcpy(void* to, const void* from, size_t bytes, int kind) {
  if (kind == verbslab::hip::kHostToDevice) return copy_in(number(to), from, bytes);
  return kind == verbslab::hip::kDeviceToHost ? copy_out(to, number(from), bytes) : kInvalidValue;
}

int hipDeviceSynchronize() {
  const std::lock_guard lock(mutex);
  for (auto& [start, allocation] : allocations) {
    if (allocation.gpu == current_gpu) allocation.land();
  }
  return 0;
}

// This dma-buf is the whole allocation.
int hsa_amd_portable_export_dmabuf(const void* pointer, size_t bytes, int* fd, uint64_t* offset_in_it) {
  if (setting("STAND_IN_GPU_LACKS_DMA_BUF")) return kNotSupported;
  return at(number(pointer), bytes, [&](Allocation& allocation, uint64_t offset) {
    *fd = dup(allocation.file);
    return *offset_in_it = offset, 0;
  });
}

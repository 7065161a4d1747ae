// Tries the memory of each GPU of one kind, and prints a line for each. With "touch", the CPU then reads it.
#include <cstdio>
#include <cstring>
#include <thread>

#include "engine/buffers.h"
#include "memory/gpu.h"

using namespace verbslab;

int main(int count, char** arguments) {
  constexpr uint32_t kBytes = 3'000'001, kOffset = 13, kSeed = 7;
  const GpuKind& kind = gpu_kind(arguments[1]);
  int ordinal = 0;
  for (const ListedGpu& gpu : kind.list()) {
    const auto memory = kind.allocate(ordinal++, kOffset + kBytes);
    const uint64_t address = memory->address() + kOffset;
    const bool zeroed = std::memcmp(buffers::load(memory.get(), address, kBytes),
                                    std::vector<char>(kBytes).data(), kBytes) == 0;
    // Each on a thread of its own, which has no context yet.
    bool kept = false;
    std::thread([&] { buffers::fill(memory.get(), address, kBytes, kSeed); }).join();
    std::thread([&] { kept = !buffers::compare(memory.get(), address, kBytes, kSeed); }).join();
    std::string dma_buf = "exported";
    try {
      memory->dma_buf();
    } catch (const std::runtime_error& error) {
      dma_buf = error.what();
    }
    std::printf("%s zeroed=%d kept=%d dma-buf: %s\n", gpu.pci_address.c_str(), zeroed, kept, dma_buf.c_str());
    if (count > 2) return *payload::at(address);
  }
}

// Takes 4 MiB as the engine does, and prints how much of it came from the host's pool of huge pages.
#include <cstdio>
#include <cstring>

#include "memory/pages.h"

int main() {
  constexpr size_t kBytes = 4 << 20;
  const verbslab::Pages pages(kBytes, 0);
  if (pages.data()[0] != 0 || std::memcmp(pages.data(), pages.data() + 1, kBytes - 1) != 0) return 1;
  FILE* const status = std::fopen("/proc/self/status", "r");
  for (char line[256]; std::fgets(line, sizeof line, status);) {
    if (std::strstr(line, "HugetlbPages")) std::fputs(line, stdout);
  }
}

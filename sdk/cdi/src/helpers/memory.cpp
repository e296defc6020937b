#include <algorithm>
#include <cstdlib>

#include "cdi_os_api.h"

void* CdiOsMemAlloc(int64_t bytes) {
  return bytes < 0 ? nullptr : std::malloc(static_cast<std::size_t>(bytes));
}

void* CdiOsMemAllocZero(int64_t bytes) {
  return bytes < 0 ? nullptr : std::calloc(1, static_cast<std::size_t>(bytes));
}

void CdiOsMemFree(void* memory) { std::free(memory); }

int CdiOsStrCpy(char* target, uint32_t target_bytes, const char* source) {
  if (target == nullptr || target_bytes == 0) return 0;
  const std::size_t length = source == nullptr ? 0 : ::strnlen(source, target_bytes - 1);
  std::copy_n(source, length, target);
  target[length] = '\0';
  return static_cast<int>(length);
}

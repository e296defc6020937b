// Preloaded into a program, this says at its exit how often it has called malloc, as operator new
// does.

#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>

void* __libc_malloc(size_t size);

static atomic_ulong count;

void* malloc(size_t size) {
  ++count;
  return __libc_malloc(size);
}

__attribute__((destructor)) static void report(void) {
  fprintf(stderr, "allocations: %lu\n", atomic_load(&count));
}

// The hooks that examples/coverage.rs and examples/memory_checks.rs call. They are for a program with one thread.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static unsigned long long guards, taken, comparisons, entered, left;

void __sanitizer_cov_trace_pc_guard_init(uint32_t *start, uint32_t *end) { guards += end - start; }

void __sanitizer_cov_trace_pc_guard(uint32_t *guard) {
  taken += !*guard;
  *guard = 1;
}

#define COMPARISON(bytes, type)                                                            \
  void __sanitizer_cov_trace_cmp##bytes(type lhs, type rhs) { comparisons++; }             \
  void __sanitizer_cov_trace_const_cmp##bytes(type constant, type rhs) { comparisons++; }

COMPARISON(1, uint8_t)
COMPARISON(2, uint16_t)
COMPARISON(4, uint32_t)
COMPARISON(8, uint64_t)

void __enter_function(void) { entered++; }

void __leave_function(void) { left++; }

void __report_null_access(uint64_t address, uint64_t size, uint32_t writes, const char *place) {
  if (size == 0)
    return;
  fprintf(stderr, "%s: %s of %llu bytes at address %llu\n", place, writes ? "write" : "read", (unsigned long long)size,
          (unsigned long long)address);
  abort();
}

__attribute__((destructor)) static void print_totals(void) {
  if (guards)
    fprintf(stderr, "%llu of %llu edges, %llu comparisons\n", taken, guards, comparisons);
  if (entered)
    fprintf(stderr, "%llu functions entered, %llu left\n", entered, left);
}

// Something of each kind that an option of the back end acts on. It includes no system header, so any target builds it.
#include "unit.h"

typedef float vector __attribute__((vector_size(16)));

int table[TABLE_SIZE];
static const char *const names[] = {"zero", "one"};
__attribute__((visibility("hidden"))) int counter = 1;
__attribute__((weak)) void hook(void) {}

float scale(float x, float y, float z) { return x * y + z; }
double ratio(double x, double y) { return x != x ? y : x / y / 3.0; }
vector twice(vector x) { return x + x; }
int bump(void) { return __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED); }
static const char *name(int index) { return names[index & 1]; }

int fill(int count) {
  char buffer[40];
#pragma clang loop unroll(disable)
  for (int i = 0; i < TABLE_SIZE; i++) table[i] = count;
  if (__builtin_expect(count > 9, 0)) use(buffer);
  use(name(count));
  return count;
}

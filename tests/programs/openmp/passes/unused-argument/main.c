// The kernel names an argument only in code that is never run.
#include <stdio.h>

static volatile int opaque_offset = 5;
enum { USE_OFFSET = 0 };

// applied: unused-arguments in twice
__attribute__((noinline)) static int twice(int value, int offset) {
#pragma omp target map(tofrom: value)
  value = 2 * value + USE_OFFSET * offset;
  return value;
}

int main(void) {
  printf("%d\n", twice(21, opaque_offset));
  return 0;
}

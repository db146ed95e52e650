// The profiled run passes 3 from one place. This run passes 3 and other values from there, and another place is
// proved to pass 10: neither may run the version for 3 unchecked.
// training: only-threes
// applied: profile in scale_down: is 3
#include <stdio.h>

static inline __attribute__((always_inline)) void scale_down(int divisor) {
  int values[4];
#pragma omp target teams distribute parallel for map(from : values)
  for (int i = 0; i < 4; i++) values[i] = (100 + 50 * i) / divisor;
  printf("%d: %d %d\n", divisor, values[0], values[3]);
}

int main(int argc, char **argv) {
  static volatile int divisors[] = {3, 4, -3, 3, 1 << 16 | 3};
  for (int i = 0; i < 5; i++) scale_down(divisors[argc > 1 ? 0 : i]);
  if (argc == 1) scale_down(10);
}

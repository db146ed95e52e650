// Two callers pass different divisors, and each gets a kernel of its own.
#include <stdio.h>

// applied: constants in divide: 7
// applied: constants in divide: 3
// runs: divide*_hetlink
__attribute__((noinline)) static void divide(int *values, int n, int divisor) {
#pragma omp target teams distribute parallel for map(tofrom: values[0:n])
  for (int i = 0; i < n; i++) values[i] /= divisor;
}

int main(void) {
  int values[4] = {200, 500, 999, -300};
  divide(values, 4, 7);
  divide(values, 4, 3);
  for (int i = 0; i < 4; i++) printf("%d\n", values[i]);
  return 0;
}

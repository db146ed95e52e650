// The buffers come from a function that the optimiser cannot see.
#include <stdio.h>

int *sequence(int count);
static volatile int size = 20;

// applied: noalias in accumulate
// runs: accumulate*_hetlink
__attribute__((noinline)) static void accumulate(int *sums, const int *values, int n) {
#pragma omp target teams distribute parallel for map(tofrom: sums[0:n]) map(to: values[0:n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sums[i] += values[j];
}

int main(void) {
  int n = size, *sums = sequence(n);
  accumulate(sums, sequence(n), n);
  printf("%d %d\n", sums[0], sums[n - 1]);
  return 0;
}

// The divisor is a host variable that nothing rewrites.
#include <stdio.h>

int divisor = 7;

// applied: constants in divide
__attribute__((noinline)) static void divide(int *values, int n) {
#pragma omp target teams distribute parallel for map(tofrom: values[0:n])
  for (int i = 0; i < n; i++) values[i] /= divisor;
}

int main(void) {
  int values[4] = {20, 50, 99, -30};
  divide(values, 4);
  for (int i = 0; i < 4; i++) printf("%d\n", values[i]);
  return 0;
}

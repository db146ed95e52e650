// Neither the host nor a kernel can change one device variable. The host updates the other.
#include <stdio.h>

// applied: device-globals: divisor
// not-applied: device-globals: updated_bias
#pragma omp begin declare target
int divisor = 7, updated_bias = 1;
#pragma omp end declare target

int main(void) {
  int value = 700;
  updated_bias = 5;
#pragma omp target update to(updated_bias)
#pragma omp target map(tofrom: value)
  value = value / divisor + updated_bias;
  printf("%d\n", value);
  return 0;
}

// The kernel reads its divisor from a mapped struct. In the data region the device's copy is older than the host's.
#include <stdio.h>
static volatile int size = 20;
struct scale { int divisor, offset; };

// applied: constants in rescale: the member at byte 0 of `scale`, a divisor, is 3 or 5: checked at the launch
// runs: rescale*_hetlink
__attribute__((noinline)) static void rescale(int *values, int n, const struct scale *scale) {
#pragma omp target teams distribute parallel for map(tofrom: values[0:n]) map(to: scale[0:1])
  for (int i = 0; i < n; i++) values[i] = values[i] / scale->divisor + scale->offset;
}

int main(void) {
  int values[20];
  struct scale scale = {3, size};
  for (int i = 0; i < 20; i++) values[i] = i * 10000;
  rescale(values, size, &scale);
#pragma omp target data map(to: scale)
  {
    scale.divisor = 5;
    rescale(values, size, &scale);
  }
  rescale(values, size, &scale);
  printf("%d %d\n", values[1], values[19]);
  return 0;
}

// LLVM merges the last stores of the two arms into one, through a choice of pointers.
#include <stdio.h>
static volatile int size = 50;

// applied: noalias in split: `low` and `high`
// runs: split*_hetlink
__attribute__((noinline)) static void split(float *low, float *high, const float *values, int n) {
#pragma omp target teams distribute parallel for map(from: low[0:n], high[0:n]) map(to: values[0:n])
  for (int i = 0; i < n; i++) {
    if (values[i] < 0) {
      low[i] = high[i] = 0;
    } else {
      low[i] = values[i] / 2;
      high[i] = values[i] * 2;
    }
  }
}

int main(void) {
  float low[50], high[50], values[50], sum = 0;
  for (int i = 0; i < 50; i++) values[i] = i % 3 ? i : -i;
  split(low, high, values, size);
  for (int i = 0; i < 50; i++) sum += low[i] * 1000 + high[i];
  printf("%g\n", sum);
  return 0;
}

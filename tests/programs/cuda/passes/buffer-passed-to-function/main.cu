// The kernel hands its buffers to device functions, one of which is not inlined.
#include "../../helpers.h"

__device__ __attribute__((noinline)) int first_value(const int *values) { return values[0]; }

__device__ void add_all(int *sum, const int *values, int n) {
  for (int j = 0; j < n; j++) *sum += values[j];
}

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  sums[thread_index()] *= first_value(values);
  add_all(sums + thread_index(), values, n);
}

int main() {
  int *sums = sequence(8);
  accumulate<<<2, 4>>>(sums, sequence(20, 3), opaque(20));
  show("sums", sums, 8);
}

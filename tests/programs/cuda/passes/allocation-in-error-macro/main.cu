// Each allocation is wrapped in a macro that reports a failure and carries on.
#include "../../helpers.h"

#define WARN(call) \
  if (cudaError_t error = (call)) printf("%s failed (%d)\n", #call, error)

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

int main() {
  int *sums, *values, n = opaque(20);
  WARN(cudaMalloc(&sums, 8 * sizeof(int)));
  WARN(cudaMalloc(&values, n * sizeof(int)));
  fill(sums, 8, 1);
  fill(values, n, 1);
  accumulate<<<2, 4>>>(sums, values, n);
  show("sums", sums, 8);
}

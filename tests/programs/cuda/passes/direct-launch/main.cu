// The program calls cudaLaunchKernel itself.
#include "../../helpers.h"

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

int main() {
  int *sums = sequence(8), *values = sequence(20), n = opaque(20);
  void *arguments[] = {&sums, &values, &n};
  CHECK(cudaLaunchKernel((void *)accumulate, 2, 4, arguments, 0, nullptr));
  show("sums", sums, 8);
}

// The buffers come from a function in another file, and reach the launch as parameters.
#include "../../helpers.h"

int *allocate(int count);

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

__attribute__((noinline)) void run(int *sums, const int *values, int n) { accumulate<<<2, 4>>>(sums, values, n); }

int main() {
  int *sums = allocate(8);
  run(sums, allocate(20), opaque(20));
  show("sums", sums, 8);
}

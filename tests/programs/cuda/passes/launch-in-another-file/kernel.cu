#include "../../helpers.h"

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

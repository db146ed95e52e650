// Every architecture gets the clone.
// targets: cuda cuda-rdc hip
// architectures: sm_80 gfx1030
#include "../../helpers.h"

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

int main() {
  int *sums = sequence(8);
  accumulate<<<2, 4>>>(sums, sequence(20), opaque(20));
  show("sums", sums, 8);
}

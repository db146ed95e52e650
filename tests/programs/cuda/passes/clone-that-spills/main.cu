// A clone that spills is dropped when it is built, and the file's other clones stay.
// architectures: sm_80
// options: --disable=reblock,coarsen,stage,spread,atomics
#include "../../helpers.h"

constexpr int SUMS = 48;

// Once the buffers are known to be apart, every sum is kept in a register. The bounds allow only 32 of those.
// declined: all in spread: is dropped: it needs 32 registers and * bytes of stack
// never-runs: spread*_hetlink
__global__ void __launch_bounds__(1024, 2) spread(int *sums, const int *values, int n) {
  int *own = sums + thread_index() * SUMS;
  for (int j = 0; j < n; j++) {
#pragma unroll
    for (int k = 0; k < SUMS; k++) own[k] += values[j] ^ k;
  }
}

// applied: noalias in accumulate
// runs: accumulate*_hetlink
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

int main() {
  int *sums = sequence(8 * SUMS), *values = sequence(20);
  spread<<<2, 4>>>(sums, values, opaque(20));
  show("spread", sums, 8 * SUMS);
  accumulate<<<2, 4>>>(sums, values, opaque(20));
  show("accumulated", sums, 8);
}

// Launches on streams are optimised like any others.
#include "../../helpers.h"

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

int main() {
  int *sums = sequence(16), *values = sequence(20);
  cudaStream_t streams[2];
  for (int i = 0; i < 2; i++) {
    CHECK(cudaStreamCreate(&streams[i]));
    accumulate<<<2, 4, 0, streams[i]>>>(sums + 8 * i, values, opaque(10 + 10 * i));
  }
  for (cudaStream_t stream : streams) CHECK(cudaStreamSynchronize(stream));
  show("sums", sums, 16);
}

// One copy is overwritten at once, and another goes to memory that the host never reads.
// targets: cuda hip
// applied: transfers: drops a copy: the next copy overwrites it
// applied: transfers: drops a copy: the host never reads it
#include "../../helpers.h"

enum { N = 128 };

static int zeros[N], start[N] = {5, 6, 7}, unread[N];

__global__ void increment(int *values) { values[thread_index()]++; }

int main() {
  int *values;
  CHECK(cudaMalloc((void **)&values, sizeof start));
  cudaMemcpy(values, zeros, sizeof zeros, cudaMemcpyHostToDevice);
  cudaMemcpy(values, start, sizeof start, cudaMemcpyHostToDevice);
  increment<<<2, 64>>>(values);
  CHECK(cudaMemcpy(unread, values, sizeof unread, cudaMemcpyDeviceToHost));
  CHECK(cudaMemcpy(start, values, sizeof start, cudaMemcpyDeviceToHost));
  printf("%d %d %d\n", start[0], start[2], start[127]);
}

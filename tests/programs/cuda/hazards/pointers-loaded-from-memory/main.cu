// Catches treating a pointer that the kernel loads as distinct from its parameters.
// targets: cuda cuda-rdc
#include "../../helpers.h"

__device__ int *saved;

__global__ void through_table(int *sum, int *const *table, int n) {
  for (int j = 0; j < n; j++) *sum += table[0][j];
}

__global__ void save(int *pointer) { saved = pointer; }

__global__ void through_global(const int *values, int n) {
  for (int j = 0; j < n; j++) saved[1] += values[j];
}

int main() {
  int *a = sequence(8), **table;
  CHECK(cudaMalloc(&table, sizeof a));
  CHECK(cudaMemcpy(table, &a, sizeof a, cudaMemcpyHostToDevice));
  through_table<<<1, 1>>>(a + 2, table, opaque(8));
  show("table", a, 8);

  save<<<1, 1>>>(a);
  through_global<<<1, 1>>>(a, opaque(8));
  show("global", a, 8);
}

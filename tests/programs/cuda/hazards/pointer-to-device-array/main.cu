// Catches treating parameters as distinct from a `__device__` array that the kernel also names.
// targets: cuda cuda-rdc
#include "../../helpers.h"

__device__ int table[8] = {1, 2, 3, 4, 5, 6, 7, 8};

__global__ void sum_table(int *sum, int n) {
  for (int j = 0; j < n; j++) *sum += table[j];
}

__global__ void sum_into_table(const int *values, int n) {
  for (int j = 0; j < n; j++) table[1] += values[j];
}

int main() {
  int *a = sequence(8), *address;
  CHECK(cudaGetSymbolAddress((void **)&address, table));
  sum_table<<<1, 1>>>(a, opaque(8));
  show("distinct", a, 8);
  sum_table<<<1, 1>>>(address + 2, opaque(8));
  show("written through the pointer", address, 8);
  sum_into_table<<<1, 1>>>(address, opaque(8));
  show("read through the pointer", address, 8);
}

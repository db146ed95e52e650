#include "../../helpers.h"

__global__ void accumulate(int *sum, const int *values, int n, int last);

void raise_limit(int bytes) {
  CHECK(cudaFuncSetAttribute(accumulate, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
}

#include <hip/hip_runtime.h>

__global__ void sum_rows(float *sums, const float *rows, int width) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  for (int column = 0; column < width; column++)
    sums[row] += rows[row * width + column];
}

int main() {
  float *sums, *rows;
  if (hipMalloc(&sums, 64 * sizeof(float)) || hipMalloc(&rows, 64 * 256 * sizeof(float)))
    return 1;
  sum_rows<<<1, 64>>>(sums, rows, 256);
}

#include "sums.h"

__global__ void sum_rows_kernel(float *sums, const float *matrix, int width) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  sums[row] = 0;
  for (int column = 0; column < width; column++)
    sums[row] += matrix[row * width + column];
}

void sum_rows(float *sums, const float *matrix) { sum_rows_kernel<<<1, ROWS>>>(sums, matrix, WIDTH); }

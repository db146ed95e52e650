#include <stdio.h>

#include "sums.h"

int main() {
  static float matrix[ROWS * WIDTH], sums[ROWS];
  for (int i = 0; i < ROWS * WIDTH; i++)
    matrix[i] = i / WIDTH;

  float *device_matrix, *device_sums;
  if (cudaMalloc(&device_matrix, sizeof matrix) || cudaMalloc(&device_sums, sizeof sums) ||
      cudaMemcpy(device_matrix, matrix, sizeof matrix, cudaMemcpyDefault)) {
    fputs("no GPU can be used\n", stderr);
    return 1;
  }
  sum_rows(device_sums, device_matrix);
  if (cudaMemcpy(sums, device_sums, sizeof sums, cudaMemcpyDefault)) {
    fputs("the kernel failed\n", stderr);
    return 1;
  }
  printf("%g %g\n", sums[1], sums[ROWS - 1]);
}

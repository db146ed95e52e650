#include "similarity.cuh"

static __device__ void add_dot_product(const float *left, const float *right, int length, float *total) {
  for (int i = 0; i < length; i++)
    *total += left[i] * right[i];
}

__global__ void score_rows(const float *documents, const float *query, float *scores, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows)
    return;
  scores[row] = 0;
  add_dot_product(documents + row * columns, query, columns, &scores[row]);
}

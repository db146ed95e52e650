// A few thousand threads, each a dot product down its own column: coalesced, but bound by too few bytes in flight.
//
// arguments: 531 301
// arguments: 512 256
// arguments: 3 5
// applied: stage in column_sums: with wide accesses
#include "../shape.cuh"

__global__ void column_sums(float *out, const float *matrix, const float *weights, int rows, int columns) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  if (column >= columns) return;
  float sum = 0;
  for (int row = 0; row < rows; row++) sum += matrix[row * columns + column] * weights[row];
  out[column] = sum;
}

#ifdef BY_HAND
// Four neighbours. Unlike the struct float4, a vector always moves in one 16-byte access and stays in registers.
using Quad = float __attribute__((ext_vector_type(4)));

// One warp a block. Each thread starts the loads of 64 turns before it uses the first.
__global__ __launch_bounds__(32, 1) void column_sums_batched(float *out, const float *matrix, const float *weights,
                                                             int rows, int columns) {
  int column = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < rows; first += 64) {
    float values[64];
    Quad factors[16];
#pragma unroll
    for (int item = 0; item < 64; item++) values[item] = matrix[(first + item) * columns + column];
    for (int item = 0; item < 16; item++) factors[item] = *(const Quad *)&weights[first + item * 4];
    __syncwarp();  // Keeps the assembler from sinking the loads to their uses.
#pragma unroll
    for (int item = 0; item < 64; item++) sum = fmaf(values[item], factors[item / 4][item % 4], sum);
  }
  out[column] = sum;
}

// 256 threads fill a tile of 256 rows by 32 columns with 16-byte loads, and the first 32 add it up.
// With `ahead`, the next tile loads into registers while they add.
template <bool ahead>
__global__ __launch_bounds__(256, 1) void column_sums_tiled(float *out, const float *matrix, const float *weights,
                                                            int rows, int columns) {
  __shared__ __align__(16) float tile[256][32], factors[256];
  int thread = threadIdx.x, across = thread % 8 * 4, down = thread / 8, left = blockIdx.x * 32;
  Quad values[8];
  float factor, sum = 0;
  auto load = [&](int first) {
    for (int item = 0; item < 8; item++)
      values[item] = *(const Quad *)&matrix[(first + down + item * 32) * columns + left + across];
    factor = weights[first + thread];
  };
  if (ahead) load(0);
  for (int first = 0; first < rows; first += 256) {
    if (!ahead) load(first);
    for (int item = 0; item < 8; item++) *(Quad *)&tile[down + item * 32][across] = values[item];
    factors[thread] = factor;
    __syncthreads();
    if (ahead && first + 256 < rows) load(first + 256);
    if (thread < 32) {
#pragma unroll
      for (int row = 0; row < 256; row++) sum = fmaf(tile[row][thread], factors[row], sum);
    }
    __syncthreads();
  }
  if (thread < 32) out[left + thread] = sum;
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 8192), columns = argument(argc, argv, 2, 4096);
  auto *matrix = filled<float>(rows * columns, 1), *weights = filled<float>(rows, 2), *out = filled<float>(columns, 3);
  measure("original", out, columns,
          [&] { column_sums<<<(columns + 255) / 256, 256>>>(out, matrix, weights, rows, columns); });
#ifdef BY_HAND
  int blocks = columns / 32;
  measure("reblock", out, columns, [&] { column_sums<<<blocks, 32>>>(out, matrix, weights, rows, columns); });
  measure("reblock-stage-registers", out, columns,
          [&] { column_sums_batched<<<blocks, 32>>>(out, matrix, weights, rows, columns); });
  measure("stage-tiles", out, columns,
          [&] { column_sums_tiled<false><<<blocks, 256>>>(out, matrix, weights, rows, columns); });
  measure("stage-tiles-ahead", out, columns,
          [&] { column_sums_tiled<true><<<blocks, 256>>>(out, matrix, weights, rows, columns); });
#endif
}

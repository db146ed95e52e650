// A few thousand threads, each a dot product along its own row: bound by uncoalesced loads on a few multiprocessors.
//
// arguments: 301 277
// arguments: 64 512
// arguments: 5 3
// applied: stage in row_sums: with wide accesses
#include "../shape.cuh"

__global__ void row_sums(float *out, const float *matrix, const float *weights, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float sum = 0;
  for (int column = 0; column < columns; column++) sum += matrix[row * columns + column] * weights[column];
  out[row] = sum;
}

#ifdef BY_HAND
#include <cuda_pipeline.h>

// Four neighbours. Unlike the struct float4, a vector always moves in one 16-byte access and stays in registers.
using Quad = float __attribute__((ext_vector_type(4)));

// Four turns of the original loop. The versions count columns in quads.
__device__ float four_turns(float sum, Quad a, Quad b) {
  return fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
}

// One warp a block. Each thread starts sixteen 16-byte loads from its row before it uses the first.
__global__ __launch_bounds__(32, 1) void row_sums_wide(float *out, const Quad *matrix, const Quad *weights, int quads) {
  int row = blockIdx.x * 32 + threadIdx.x;
  float sum = 0;
  for (int first = 0; first < quads; first += 16) {
    Quad values[16], factors[16];
    for (int item = 0; item < 16; item++) values[item] = matrix[row * quads + first + item];
    for (int item = 0; item < 16; item++) factors[item] = weights[first + item];
    __syncwarp();  // Keeps the assembler from sinking the loads to their uses.
    for (int item = 0; item < 16; item++) sum = four_turns(sum, values[item], factors[item]);
  }
  out[row] = sum;
}

// 256 threads fill a tile of 32 rows, coalesced, and the first 32 add it up while the next tile loads into registers.
// An odd pitch in quads keeps the reads down the tile free of bank conflicts.
__global__ __launch_bounds__(256, 1) void row_sums_tiled(float *out, const Quad *matrix, const Quad *weights,
                                                         int quads) {
  __shared__ Quad tile[32][65], factors[64];
  int thread = threadIdx.x, across = thread % 64, down = thread / 64, top = blockIdx.x * 32;
  Quad values[8], factor = {};
  auto load = [&](int first) {
    for (int item = 0; item < 8; item++) values[item] = matrix[(top + down + item * 4) * quads + first + across];
    if (down == 0) factor = weights[first + across];
  };
  float sum = 0;
  load(0);
  for (int first = 0; first < quads; first += 64) {
    for (int item = 0; item < 8; item++) tile[down + item * 4][across] = values[item];
    if (down == 0) factors[across] = factor;
    __syncthreads();
    if (first + 64 < quads) load(first + 64);
    if (thread < 32) {
#pragma unroll
      for (int quad = 0; quad < 64; quad++) sum = four_turns(sum, tile[thread][quad], factors[quad]);
    }
    __syncthreads();
  }
  if (thread < 32) out[top + thread] = sum;
}

// A ring of five tiles. The first warp only adds; four more keep four tiles of asynchronous copies in flight.
// One barrier a tile says both that this tile has arrived and that the slot of the one before is free.
__global__ __launch_bounds__(160, 1) void row_sums_ring(float *out, const Quad *matrix, const Quad *weights,
                                                        int quads) {
  __shared__ Quad ring[5][32][17], factors[5][16];
  int thread = threadIdx.x, across = thread % 16, down = thread / 16 - 2, top = blockIdx.x * 32, tiles = quads / 16;
  auto request = [&](int tile) {
    if (thread >= 32 && tile < tiles) {
      int slot = tile % 5, quad = tile * 16 + across;
      for (int item = 0; item < 4; item++) {
        int row = down + item * 8;
        __pipeline_memcpy_async(&ring[slot][row][across], &matrix[(top + row) * quads + quad], 16);
      }
      if (down == 0) __pipeline_memcpy_async(&factors[slot][across], &weights[quad], 16);
    }
    __pipeline_commit();  // Empty groups too, so that the wait below always counts the same.
  };
  float sum = 0;
  for (int tile = 0; tile < 4; tile++) request(tile);
  for (int tile = 0; tile < tiles; tile++) {
    __pipeline_wait_prior(3);
    __syncthreads();
    request(tile + 4);
    if (thread < 32)
      for (int quad = 0; quad < 16; quad++)
        sum = four_turns(sum, ring[tile % 5][thread][quad], factors[tile % 5][quad]);
  }
  if (thread < 32) out[top + thread] = sum;
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 4096), columns = argument(argc, argv, 2, 8192);
  auto *matrix = filled<float>(rows * columns, 1), *weights = filled<float>(columns, 2), *out = filled<float>(rows, 3);
  measure("original", out, rows, [&] { row_sums<<<(rows + 255) / 256, 256>>>(out, matrix, weights, rows, columns); });
#ifdef BY_HAND
  auto *matrix4 = (Quad *)matrix, *weights4 = (Quad *)weights;
  int blocks = rows / 32, quads = columns / 4;
  measure("reblock", out, rows, [&] { row_sums<<<blocks, 32>>>(out, matrix, weights, rows, columns); });
  measure("reblock-coarsen-wide", out, rows, [&] { row_sums_wide<<<blocks, 32>>>(out, matrix4, weights4, quads); });
  measure("stage-tiles", out, rows, [&] { row_sums_tiled<<<blocks, 256>>>(out, matrix4, weights4, quads); });
  measure("stage-ring", out, rows, [&] { row_sums_ring<<<blocks, 160>>>(out, matrix4, weights4, quads); });
#endif
}

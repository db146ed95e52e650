// The squared distance from every row to every row: bound by loads in which each thread of a warp walks its own row.
//
// arguments: 83 37
// arguments: 128 64
// arguments: 3 1
#include "../shape.cuh"

__global__ void distances(float *out, const float *points, int count, int width) {
  int j = blockIdx.x * blockDim.x + threadIdx.x;
  int i = blockIdx.y * blockDim.y + threadIdx.y;
  if (i >= count || j >= count) return;
  float sum = 0;
  for (int k = 0; k < width; k++) {
    float gap = points[i * width + k] - points[j * width + k];
    sum += gap * gap;
  }
  out[i * count + j] = sum;
}

#ifdef BY_HAND
// Four turns of the loop, in their order.
__device__ float advance(float sum, float4 left, float4 right) {
  float gaps[4] = {left.x - right.x, left.y - right.y, left.z - right.z, left.w - right.w};
  for (float gap : gaps) sum = fmaf(gap, gap, sum);
  return sum;
}

// 4x4 outputs a thread, a block apart, with 16-byte loads along k. Each load serves four outputs, but none coalesces.
__global__ void distances_patch(float *__restrict__ out, const float *__restrict__ points, int count, int width) {
  int i = blockIdx.y * 64 + threadIdx.y, j = blockIdx.x * 64 + threadIdx.x;
  float sums[4][4] = {};
  for (int k = 0; k < width; k += 4) {
    float4 left[4], right[4];
    for (int y = 0; y < 4; y++) left[y] = *(const float4 *)&points[(i + y * 16) * width + k];
    for (int x = 0; x < 4; x++) right[x] = *(const float4 *)&points[(j + x * 16) * width + k];
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 4; x++) sums[y][x] = advance(sums[y][x], left[y], right[x]);
  }
  for (int y = 0; y < 4; y++)
    for (int x = 0; x < 4; x++) out[(i + y * 16) * count + j + x * 16] = sums[y][x];
}

// The block copies 32 turns' worth of its rows, with neighbouring threads along k. A ninth word pads each row of the
// tile, so that eight threads that read eight successive rows use all the banks.
template <int Rows> __device__ void stage(float4 (&tile)[Rows][9], const float *corner, int width) {
  int thread = threadIdx.y * 16 + threadIdx.x, row = thread / 8, word = thread % 8;
  for (int pass = 0; pass < Rows; pass += 32)
    if (Rows % 32 == 0 || pass + row < Rows)
      tile[pass + row][word] = __ldg((const float4 *)&corner[(pass + row) * width + word * 4]);
}

// Still one output a thread. The global loads coalesce, and shared memory becomes the bound.
__global__ void distances_tiled(float *__restrict__ out, const float *__restrict__ points, int count, int width) {
  __shared__ float4 left_tile[16][9], right_tile[16][9];
  float sum = 0;
  for (int start = 0; start < width; start += 32) {
    stage(left_tile, &points[blockIdx.y * 16 * width + start], width);
    stage(right_tile, &points[blockIdx.x * 16 * width + start], width);
    __syncthreads();
    for (int word = 0; word < 8; word++)
      sum = advance(sum, left_tile[threadIdx.y][word], right_tile[threadIdx.x][word]);
    __syncthreads();
  }
  out[(blockIdx.y * 16 + threadIdx.y) * count + blockIdx.x * 16 + threadIdx.x] = sum;
}

// Both: the 4x4 outputs of the first version, fed from the tiles of the second.
__global__ void distances_tiled_patch(float *__restrict__ out, const float *__restrict__ points, int count, int width) {
  __shared__ float4 left_tile[64][9], right_tile[64][9];
  int i = blockIdx.y * 64 + threadIdx.y, j = blockIdx.x * 64 + threadIdx.x;
  float sums[4][4] = {};
  for (int start = 0; start < width; start += 32) {
    stage(left_tile, &points[blockIdx.y * 64 * width + start], width);
    stage(right_tile, &points[blockIdx.x * 64 * width + start], width);
    __syncthreads();
#pragma unroll 2
    for (int word = 0; word < 8; word++) {
      float4 left[4], right[4];
      for (int y = 0; y < 4; y++) left[y] = left_tile[threadIdx.y + y * 16][word];
      for (int x = 0; x < 4; x++) right[x] = right_tile[threadIdx.x + x * 16][word];
      for (int y = 0; y < 4; y++)
        for (int x = 0; x < 4; x++) sums[y][x] = advance(sums[y][x], left[y], right[x]);
    }
    __syncthreads();
  }
  for (int y = 0; y < 4; y++)
    for (int x = 0; x < 4; x++) out[(i + y * 16) * count + j + x * 16] = sums[y][x];
}
#endif

int main(int argc, char **argv) {
  int count = argument(argc, argv, 1, 2048), width = argument(argc, argv, 2, 256), pairs = count * count;
  auto *points = filled<float>(count * width, 1), *out = filled<float>(pairs, 2);
  dim3 block(16, 16), grid((count + 15) / 16, (count + 15) / 16);
  measure("original", out, pairs, [&] { distances<<<grid, block>>>(out, points, count, width); });
#ifdef BY_HAND
  dim3 coarse(count / 64, count / 64);
  measure("coarsen", out, pairs, [&] { distances_patch<<<coarse, block>>>(out, points, count, width); });
  measure("stage", out, pairs, [&] { distances_tiled<<<grid, block>>>(out, points, count, width); });
  measure("coarsen-stage", out, pairs, [&] { distances_tiled_patch<<<coarse, block>>>(out, points, count, width); });
#endif
}

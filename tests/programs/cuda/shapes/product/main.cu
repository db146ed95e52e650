// A matrix product summed in memory, one output a thread: bound by two loads and a store for each multiply-add.
//
// arguments: 71 133 37
// arguments: 128 128 32
// arguments: 3 1 5
#include "../shape.cuh"

__global__ void product(float *c, const float *a, const float *b, int rows, int columns, int depth) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  for (int k = 0; k < depth; k++) c[row * columns + column] += a[row * depth + k] * b[k * columns + column];
}

#ifdef BY_HAND
// In every version a block of 16x16 threads makes 64x64 outputs, and each thread a patch of 4x4 neighbours.
// The buffers are apart, so the sums stay in registers. Each sum still takes its terms in the order of k.
struct alignas(16) Four {
  float at[4];
};
__device__ Four load(const float *from) { return *(const Four *)from; }
__device__ void store(float *to, Four values) { *(float4 *)to = __builtin_bit_cast(float4, values); }

// Four turns of the loop for the whole patch: eight 16-byte loads, global or shared, for 64 multiply-adds.
__device__ void advance(Four (&sums)[4], const float *a, int a_pitch, const float *b, int b_pitch) {
  Four left[4], right[4];
  for (int y = 0; y < 4; y++) left[y] = load(a + y * a_pitch);
  for (int k = 0; k < 4; k++) right[k] = load(b + k * b_pitch);
  for (int k = 0; k < 4; k++)
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 4; x++) sums[y].at[x] = fmaf(left[y].at[k], right[k].at[x], sums[y].at[x]);
}

// Straight from global memory. A load of a does not depend on the column, nor one of b on the row: each is made once.
__global__ void product_patch(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b,
                              int columns, int depth) {
  int row = blockIdx.y * 64 + threadIdx.y * 4, column = blockIdx.x * 64 + threadIdx.x * 4;
  Four sums[4];
  for (int y = 0; y < 4; y++) sums[y] = load(&c[(row + y) * columns + column]);
#pragma unroll 2
  for (int k = 0; k < depth; k += 4) advance(sums, &a[row * depth + k], depth, &b[k * columns + column], columns);
  for (int y = 0; y < 4; y++) store(&c[(row + y) * columns + column], sums[y]);
}

// What the block reads in 16 turns goes through shared tiles. Each thread brings 16 bytes of each tile.
// The rows of a's tile are padded, so that the two that a warp reads together lie in different banks.
__global__ void product_tiled(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b,
                              int columns, int depth) {
  __shared__ __align__(16) float a_tile[64][20], b_tile[16][64];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 64 + ty * 4, column = blockIdx.x * 64 + tx * 4;
  Four sums[4];
  for (int y = 0; y < 4; y++) sums[y] = load(&c[(row + y) * columns + column]);
  for (int start = 0; start < depth; start += 16) {
    store(&a_tile[ty * 4 + tx / 4][tx % 4 * 4], load(&a[(row + tx / 4) * depth + start + tx % 4 * 4]));
    store(&b_tile[ty][tx * 4], load(&b[(start + ty) * columns + column]));
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 16; k += 4) advance(sums, &a_tile[ty * 4][k], 20, &b_tile[k][tx * 4], 64);
    __syncthreads();
  }
  for (int y = 0; y < 4; y++) store(&c[(row + y) * columns + column], sums[y]);
}

// The next tiles are on their way to registers during the arithmetic. With two buffers, one barrier a tile is enough.
__global__ void product_prefetched(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b,
                                   int columns, int depth) {
  __shared__ __align__(16) float a_tile[2][64][20], b_tile[2][16][64];
  int tx = threadIdx.x, ty = threadIdx.y, row = blockIdx.y * 64 + ty * 4, column = blockIdx.x * 64 + tx * 4;
  const float *a_part = &a[(row + tx / 4) * depth + tx % 4 * 4], *b_part = &b[ty * columns + column];
  Four sums[4], a_next = load(a_part), b_next = load(b_part);
  for (int y = 0; y < 4; y++) sums[y] = load(&c[(row + y) * columns + column]);
  for (int start = 0, side = 0; start < depth; start += 16, side ^= 1) {
    store(&a_tile[side][ty * 4 + tx / 4][tx % 4 * 4], a_next);
    store(&b_tile[side][ty][tx * 4], b_next);
    __syncthreads();
    if (start + 16 < depth) a_next = load(a_part + start + 16), b_next = load(b_part + (start + 16) * columns);
#pragma unroll
    for (int k = 0; k < 16; k += 4) advance(sums, &a_tile[side][ty * 4][k], 20, &b_tile[side][k][tx * 4], 64);
  }
  for (int y = 0; y < 4; y++) store(&c[(row + y) * columns + column], sums[y]);
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 1536), columns = argument(argc, argv, 2, 2048);
  int depth = argument(argc, argv, 3, 768), count = rows * columns;
  auto *a = filled<float>(rows * depth, 1), *b = filled<float>(depth * columns, 2), *c = filled<float>(count, 3);
  dim3 block(16, 16);
  measure("original", c, count,
          [&] { product<<<dim3((columns + 15) / 16, (rows + 15) / 16), block>>>(c, a, b, rows, columns, depth); });
#ifdef BY_HAND
  dim3 grid(columns / 64, rows / 64);
  measure("coarsen", c, count, [&] { product_patch<<<grid, block>>>(c, a, b, columns, depth); });
  measure("coarsen-stage", c, count, [&] { product_tiled<<<grid, block>>>(c, a, b, columns, depth); });
  measure("coarsen-stage-prefetch", c, count, [&] { product_prefetched<<<grid, block>>>(c, a, b, columns, depth); });
#endif
}

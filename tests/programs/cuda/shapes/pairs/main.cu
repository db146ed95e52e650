// A thread for each column, which visits all later columns in turn: bound by the latency of too few, long threads.
//
// arguments: 13 141
// arguments: 16 128
// arguments: 3 2
// applied: spread in overlap: threads of their own
#include "../shape.cuh"

// How much two columns overlap: the sum over the rows of the smaller magnitude.
__global__ void overlap(float *out, const float *table, int rows, int columns) {
  int first = blockIdx.x * blockDim.x + threadIdx.x;
  if (first >= columns) return;
  for (int second = first + 1; second < columns; second++) {
    float sum = 0;
    for (int row = 0; row < rows; row++)
      sum += fminf(fabsf(table[row * columns + first]), fabsf(table[row * columns + second]));
    out[first * columns + second] = sum;
  }
}

#ifdef BY_HAND
// One turn of the middle loop. With the buffers apart, no turn reads or overwrites what another stores.
__device__ void turn(float *__restrict__ out, const float *__restrict__ table, int rows, int columns, int first,
                     int second) {
  float sum = 0;
  for (int row = 0; row < rows; row++)
    sum += fminf(fabsf(table[row * columns + first]), fabsf(table[row * columns + second]));
  out[first * columns + second] = sum;
}

// The number of the turn becomes blockIdx.y, up to the most that any thread takes. The loop's test becomes a guard.
__global__ void overlap_spread(float *__restrict__ out, const float *__restrict__ table, int rows, int columns) {
  int first = blockIdx.x * 128 + threadIdx.x, second = first + 1 + blockIdx.y;
  if (second < columns) turn(out, table, rows, columns, first, second);
}

// The loop's variable itself becomes the fastest index, and its lower bound the guard. The stores now coalesce, and
// each load depends on only one of the two indices.
__global__ void overlap_square(float *__restrict__ out, const float *__restrict__ table, int rows, int columns) {
  int first = blockIdx.y * 8 + threadIdx.y, second = blockIdx.x * 32 + threadIdx.x;
  if (second > first) turn(out, table, rows, columns, first, second);
}

// 4x4 neighbours of that square a thread: two 16-byte loads a row for 16 sums. A patch that the guard cuts computes
// all of its sums, and stores only the live ones.
__global__ void overlap_patch(float *__restrict__ out, const float *__restrict__ table, int rows, int columns) {
  int first = (blockIdx.y * 8 + threadIdx.y) * 4, second = (blockIdx.x * 8 + threadIdx.x) * 4;
  if (second + 3 <= first) return;
  float sums[4][4] = {};
#pragma unroll 8
  for (int row = 0; row < rows; row++) {
    float4 a = *(const float4 *)&table[row * columns + first], b = *(const float4 *)&table[row * columns + second];
    float left[4] = {a.x, a.y, a.z, a.w}, right[4] = {b.x, b.y, b.z, b.w};
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 4; x++) sums[y][x] += fminf(fabsf(left[y]), fabsf(right[x]));
  }
  float *corner = &out[first * columns + second];
  if (second > first + 3) {
    using Four = float __attribute__((vector_size(16))); // Unlike a float4, it is never split to share a store below.
    for (int y = 0; y < 4; y++) *(Four *)&corner[y * columns] = Four{sums[y][0], sums[y][1], sums[y][2], sums[y][3]};
  } else {
    for (int y = 0; y < 4; y++)
      for (int x = 0; x < 4; x++)
        if (second + x > first + y) corner[y * columns + x] = sums[y][x];
  }
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 128), columns = argument(argc, argv, 2, 1024), count = columns * columns;
  auto *table = filled<float>(rows * columns, 1), *out = filled<float>(count, 2);
  measure("original", out, count, [&] { overlap<<<(columns + 127) / 128, 128>>>(out, table, rows, columns); });
#ifdef BY_HAND
  measure("spread", out, count,
          [&] { overlap_spread<<<dim3(columns / 128, columns - 1), 128>>>(out, table, rows, columns); });
  measure("spread-reblock", out, count,
          [&] { overlap_square<<<dim3(columns / 32, columns / 8), dim3(32, 8)>>>(out, table, rows, columns); });
  measure("spread-reblock-coarsen", out, count,
          [&] { overlap_patch<<<dim3(columns / 32, columns / 32), dim3(8, 8)>>>(out, table, rows, columns); });
#endif
}

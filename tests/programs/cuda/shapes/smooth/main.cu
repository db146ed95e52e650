// A five-point stencil in which threadIdx.x walks rows: bound by accesses that do not coalesce.
//
// arguments: 67 141
// arguments: 64 256
// arguments: 1 3
#include "../shape.cuh"

// applied: coarsen in smooth: the work of 4 by 4 neighbouring threads
__global__ void smooth(float *out, const float *in, float keep, float share, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  int column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  int i = row * columns + column;
  if (row == 0 || row == rows - 1 || column == 0 || column == columns - 1)
    out[i] = in[i];
  else
    out[i] = keep * in[i] + share * (in[i - columns] + in[i + columns] + in[i - 1] + in[i + 1]);
}

#ifdef BY_HAND
// Either product could be fused with the sum. This is the choice in the original's machine code.
__device__ float blend(float keep, float share, float centre, float up, float down, float left, float right) {
  return fmaf(keep, centre, __fmul_rn(share, up + down + left + right));
}

__device__ bool border(int row, int column, int rows, int columns) {
  return row == 0 || row == rows - 1 || column == 0 || column == columns - 1;
}

// The same body with the two indices swapped, so that a warp lies along a row.
__global__ void smooth_swapped(float *out, const float *in, float keep, float share, int rows, int columns) {
  int row = blockIdx.y * 8 + threadIdx.y, column = blockIdx.x * 32 + threadIdx.x, i = row * columns + column;
  if (border(row, column, rows, columns))
    out[i] = in[i];
  else
    out[i] = blend(keep, share, in[i], in[i - columns], in[i + columns], in[i - 1], in[i + 1]);
}

// Four rows a thread: 14 loads in place of 20, all before the first store. A load that several items share is made
// if any of them makes it, so nothing is read that the original does not read.
__global__ void smooth_rows(float *__restrict__ out, const float *__restrict__ in, float keep, float share, int rows,
                            int columns) {
  int row = (blockIdx.y * 2 + threadIdx.y) * 4, column = blockIdx.x * 128 + threadIdx.x, first = row * columns + column;
  float line[6] = {}, left[4] = {}, right[4] = {};
  if (!border(row, column, rows, columns)) line[0] = in[first - columns];
  if (!border(row + 3, column, rows, columns)) line[5] = in[first + 4 * columns];
  for (int y = 0; y < 4; y++) {
    int i = first + y * columns;
    line[y + 1] = in[i];
    if (!border(row + y, column, rows, columns)) left[y] = in[i - 1], right[y] = in[i + 1];
  }
  for (int y = 0; y < 4; y++) {
    float value = blend(keep, share, line[y + 1], line[y], line[y + 2], left[y], right[y]);
    out[first + y * columns] = border(row + y, column, rows, columns) ? line[y + 1] : value;
  }
}

// A 4x4 patch a thread: six 16-byte loads, eight single ones for the sides, and four 16-byte stores.
__global__ void smooth_patch(float *__restrict__ out, const float *__restrict__ in, float keep, float share, int rows,
                             int columns) {
  int row = (blockIdx.y * 4 + threadIdx.y) * 4, column = (blockIdx.x * 32 + threadIdx.x) * 4;
  int first = row * columns + column;
  float patch[6][6] = {};
#pragma unroll
  for (int y = -1; y < 5; y++) {
    if ((y == -1 && row == 0) || (y == 4 && row + 3 == rows - 1)) continue;
    float4 word = *(const float4 *)&in[first + y * columns];
    patch[y + 1][1] = word.x, patch[y + 1][2] = word.y, patch[y + 1][3] = word.z, patch[y + 1][4] = word.w;
  }
  for (int y = 0; y < 4; y++) {
    if (!border(row + y, column, rows, columns)) patch[y + 1][0] = in[first + y * columns - 1];
    if (!border(row + y, column + 3, rows, columns)) patch[y + 1][5] = in[first + y * columns + 4];
  }
#pragma unroll
  for (int y = 0; y < 4; y++) {
    float values[4], *up = &patch[y][1], *line = &patch[y + 1][1], *down = &patch[y + 2][1];
    for (int x = 0; x < 4; x++) {
      float value = blend(keep, share, line[x], up[x], down[x], line[x - 1], line[x + 1]);
      values[x] = border(row + y, column + x, rows, columns) ? line[x] : value;
    }
    *(float4 *)&out[first + y * columns] = make_float4(values[0], values[1], values[2], values[3]);
  }
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 4096), columns = argument(argc, argv, 2, 6144), count = rows * columns;
  float share = argument(argc, argv, 3, 15) / 100.f, keep = 1 - 4 * share;
  auto *in = filled<float>(count, 1), *out = filled<float>(count, 2);
  measure("original", out, count, [&] {
    smooth<<<dim3((rows + 31) / 32, (columns + 7) / 8), dim3(32, 8)>>>(out, in, keep, share, rows, columns);
  });
#ifdef BY_HAND
  measure("reblock", out, count,
          [&] { smooth_swapped<<<dim3(columns / 32, rows / 8), dim3(32, 8)>>>(out, in, keep, share, rows, columns); });
  measure("reblock-coarsen-rows", out, count,
          [&] { smooth_rows<<<dim3(columns / 128, rows / 8), dim3(128, 2)>>>(out, in, keep, share, rows, columns); });
  measure("reblock-coarsen-patch", out, count,
          [&] { smooth_patch<<<dim3(columns / 128, rows / 16), dim3(32, 4)>>>(out, in, keep, share, rows, columns); });
#endif
}

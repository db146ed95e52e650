// An elimination step launched over the whole matrix in tiny blocks, most idle: bound by the rate at which they start.
//
// arguments: 141 37
// arguments: 256 63
// arguments: 5 3
// arguments: 7 6
#include "../shape.cuh"

__global__ void eliminate(float *matrix, const float *factors, int size, int pivot) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row > pivot && row < size && column > pivot && column < size)
    matrix[row * size + column] -= factors[row] * matrix[pivot * size + column];
}

#ifdef BY_HAND
// The host solves the guard for the first live row and column, and launches blocks of 64x4 from there on.
// The column is rounded down, to keep the warps aligned, so its lower test stays and its upper test goes.
__global__ void eliminate_live(float *matrix, const float *factors, int size, int pivot, int top, int left) {
  int column = left + blockIdx.x * 64 + threadIdx.x, row = top + blockIdx.y * 4 + threadIdx.y;
  if (row < size && column > pivot)
    matrix[row * size + column] = fmaf(-factors[row], matrix[pivot * size + column], matrix[row * size + column]);
}

// Four rows a thread, which share one load of the pivot's row. All loads come before the first store: that is safe
// within one buffer, because the items are different threads of a kernel without races.
__global__ void eliminate_rows(float *matrix, const float *__restrict__ factors, int size, int pivot, int top,
                               int left) {
  int column = left + blockIdx.x * 64 + threadIdx.x, row = top + (blockIdx.y * 4 + threadIdx.y) * 4;
  if (row >= size || column <= pivot) return;
  float above = matrix[pivot * size + column], scales[4], values[4];
  for (int y = 0; y < 4; y++)
    if (row + y < size) scales[y] = factors[row + y], values[y] = matrix[(row + y) * size + column];
  for (int y = 0; y < 4; y++)
    if (row + y < size) matrix[(row + y) * size + column] = fmaf(-scales[y], above, values[y]);
}

// A 4x4 patch a thread, with 16-byte accesses. A patch that the guard cuts runs the original's body for each item.
__global__ void eliminate_patch(float *matrix, const float *__restrict__ factors, int size, int pivot, int top,
                                int left) {
  int column = left + (blockIdx.x * 16 + threadIdx.x) * 4, row = top + (blockIdx.y * 8 + threadIdx.y) * 4;
  if (row >= size || column + 3 <= pivot) return;
  if (row + 3 >= size || column <= pivot) {
    for (int y = row; y < row + 4; y++)
      for (int x = column; x < column + 4; x++)
        if (y < size && x > pivot)
          matrix[y * size + x] = fmaf(-factors[y], matrix[pivot * size + x], matrix[y * size + x]);
    return;
  }
  float4 above = *(float4 *)&matrix[pivot * size + column], values[4];
  float scales[4];
  for (int y = 0; y < 4; y++) scales[y] = factors[row + y], values[y] = *(float4 *)&matrix[(row + y) * size + column];
  for (int y = 0; y < 4; y++)
    *(float4 *)&matrix[(row + y) * size + column] =
        make_float4(fmaf(-scales[y], above.x, values[y].x), fmaf(-scales[y], above.y, values[y].y),
                    fmaf(-scales[y], above.z, values[y].z), fmaf(-scales[y], above.w, values[y].w));
}
#endif

int main(int argc, char **argv) {
  int size = argument(argc, argv, 1, 6144), pivot = argument(argc, argv, 2, size * 5 / 9), count = size * size;
  auto *matrix = filled<float>(count, 1), *factors = filled<float>(size, 2);
  measure("original", matrix, count,
          [&] { eliminate<<<dim3((size + 3) / 4, (size + 3) / 4), dim3(4, 4)>>>(matrix, factors, size, pivot); });
#ifdef BY_HAND
  int top = pivot + 1, left = (pivot + 1) / 64 * 64;
  auto live = [&](int height) { return dim3((size - left) / 64, (size - top + height - 1) / height); };
  measure("reblock-packed", matrix, count,
          [&] { eliminate<<<dim3(size / 64, size / 4), dim3(64, 4)>>>(matrix, factors, size, pivot); });
  measure("reblock-live", matrix, count,
          [&] { eliminate_live<<<live(4), dim3(64, 4)>>>(matrix, factors, size, pivot, top, left); });
  measure("reblock-coarsen-rows", matrix, count,
          [&] { eliminate_rows<<<live(16), dim3(64, 4)>>>(matrix, factors, size, pivot, top, left); });
  measure("reblock-coarsen-patch", matrix, count,
          [&] { eliminate_patch<<<live(32), dim3(16, 8)>>>(matrix, factors, size, pivot, top, left); });
#endif
}

// Catches a remapped kernel that sees its new launch, a box that is solved wrongly where tests wrap round, and tiles in
// kernels that cannot have all that tiles usually come with.
// targets: cuda hip
#include "../../noise.h"
#include <limits.h>

#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)

constexpr int SIDE = 96;

// On AMD's GPUs the two sizes are loads, which LLVM merges once the indices no longer use them.
// applied: reblock in either_size
__global__ void either_size(int *cells, const int *odd, const float *even) {
  int at = ROW * SIDE + COLUMN, size, term;
  if (cells[at] & 1)
    term = odd[at], size = blockDim.x;
  else
    term = even[at] * 9, size = blockDim.y;
  cells[at] = size + term;
}

// applied: reblock in unsigned_tests
__global__ void unsigned_tests(int *cells, int offset, int limit) {
  unsigned i = COLUMN;
  if (i + offset < (unsigned)limit && i - offset > 3u) cells[i] += i;
}

// applied: reblock in wide_tests
__global__ void wide_tests(int *cells, long offset, int limit) {
  size_t i = COLUMN;
  if (i + offset > 4 && (size_t)limit > i) cells[i] += 2;
}

__device__ float product(const float *a, const float *b, int row, int column, int columns, int depth) {
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[row * depth + k] * b[k * columns + column];
  return sum;
}

// Neither of the next two can have several items in a thread.
// applied: stage in jumps_into_loop: tiles of 16 threads
__global__ void jumps_into_loop(float *c, const float *a, const int *picks, int rows, int columns, int depth) {
  int row = ROW, column = COLUMN, at = row * columns + column;
  if (row >= rows || column >= columns) return;
  float sum = product(a, a, row, column, columns, depth);
  int left = picks[at] % 7;
  if (picks[at] & 8) goto inside;
  while (left > 0) {
    c[at] = sum += a[left];
  inside:
    sum *= a[left + 9];
    left -= 2;
  }
  c[at] += sum;
}

// applied: stage in has_own_array: tiles of 16 threads
__global__ void has_own_array(float *c, const float *a, const int *picks, int rows, int columns, int depth) {
  int row = ROW, column = COLUMN, at = row * columns + column;
  if (row >= rows || column >= columns) return;
  float own[100];
  for (int i = 0; i < 100; i++) own[i] = i * row;
  own[picks[at]] = product(a, a, row, column, columns, depth);
  c[at] = own[picks[at]] + own[picks[row]];
}

// The last columns have no thread that runs the loop, so the tiles never run, and the patches must still be there.
// applied: stage in wide_triangle: shared tiles
// applied: coarsen in wide_triangle: 4 by 4 neighbouring
__global__ void wide_triangle(float *c, const float *a, int rows, int columns, int depth) {
  int row = ROW, column = COLUMN;
  if (row < rows && column < columns && column <= row)
    c[row * columns + column] = product(a, a, row, column, columns, depth);
}

// One thread alone reads the last row's indices, so it may overwrite them. No other block may follow them.
// declined: stage in consumes_indices: what it loads
__global__ void consumes_indices(float *c, const float *a, int *indices, int rows, int depth) {
  int row = ROW, column = COLUMN;
  if (row >= rows || column < 5 || column >= rows + 5 || column < row + 5) return;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[indices[row * depth + k]] * a[k * SIDE + column];
  c[row * SIDE + column] = sum;
  if (row == rows - 1) indices[row * depth] = INT_MAX;
}

int main() {
  int *cells = noise<int>(SIDE * SIDE, 1), *picks = noise<int>(SIDE * SIDE, 2);
  float *a = noise(SIDE * SIDE, 3), *c = noise(SIDE * SIDE, 4);
  either_size<<<dim3(3, 5), dim3(opaque(24), opaque(3))>>>(cells, picks, a);
  show("either_size", cells, SIDE * SIDE);

  const int offsets[] = {0, 5, -7, INT_MIN + 40, INT_MAX - 40}, limits[] = {0, 50, -1, INT_MAX};
  for (int offset : offsets)
    for (int limit : limits) {
      unsigned_tests<<<3, 32>>>(cells, opaque(offset), opaque(limit));
      wide_tests<<<3, 32>>>(cells, opaque(offset * 3L), opaque(limit));
    }
  show("tests", cells, SIDE);

  int rows = opaque(29), columns = opaque(41), depth = opaque(35);
  dim3 grid(2, 4), block(32, 8);
  jumps_into_loop<<<grid, block>>>(c, a, picks, rows, columns, depth);
  show_bits("jumps_into_loop", c, rows * columns);
  has_own_array<<<grid, block>>>(c, a, picks, rows, columns, depth);
  show_bits("has_own_array", c, rows * columns);
  wide_triangle<<<grid, block>>>(c, a, rows, columns, depth);
  show_bits("wide_triangle", c, rows * columns);
  consumes_indices<<<grid, block>>>(c, a, picks, rows, depth);
  show_bits("consumes_indices", c, rows * SIDE);
}

// Loops in which some loads depend only on the row and others only on the column, with edges in every direction.
// targets: cuda hip
// arguments: 71 67 37
// arguments: 64 128 32
// arguments: 3 5 1
// arguments: 17 9 0
#include "../../helpers.h"

#define ROW (blockIdx.y * blockDim.y + threadIdx.y)
#define COLUMN (blockIdx.x * blockDim.x + threadIdx.x)

// It sums in memory, and has work before and after the loop.
// applied: stage in scaled_product: tiles of 64 threads
__global__ void scaled_product(float *c, const float *a, const float *b, float alpha, int rows, int columns, int depth) {
  int row = ROW, column = COLUMN;
  if (row >= rows || column >= columns) return;
  c[row * columns + column] *= 3;
  for (int k = 0; k < depth; k++) c[row * columns + column] += alpha * a[row * depth + k] * b[k * columns + column];
  c[row * columns + column] -= row;
}

// Both operands walk their own rows with bumped pointers, the first row is left out, and the turn's number is used.
// applied: stage in closest: shared tiles
__global__ void closest(int *turns, const short *left, const double *right, size_t rows, size_t columns, size_t depth) {
  size_t row = ROW, column = COLUMN;
  if (row == 0 || row >= rows || column >= columns) return;
  const short *own = left + row * depth;
  const double *other = right + column * depth;
  int best = 1 << 30, turn = -1;
  for (size_t k = 0; k < depth; k++) {
    int gap = (*own++ * 7 ^ (int)*other++) & 63;
    if (gap < best) best = gap, turn = k;
  }
  turns[row * columns + column] = turn * 100 + best;
}

// Only the threads on or below the diagonal make the turns. With more columns than rows, no thread reads the last
// columns' operands, so the tiles must not run.
// applied: stage in triangle: shared tiles
__global__ void triangle(float *c, const float *a, int rows, int columns, int depth) {
  int row = ROW, column = COLUMN;
  if (row >= rows || column >= columns || column > row) return;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += a[row * depth + k] * a[column * depth + k];
  c[row * columns + column] = sum;
}

// Across the diagonal, the weights would be read from before their allocation.
// declined: stage in weighted_triangle: what it loads
__global__ void weighted_triangle(float *c, const float *a, const float *weights, int rows, int depth) {
  int row = ROW, column = COLUMN;
  if (row >= rows || column >= rows || column > row) return;
  float sum = 0;
  for (int k = 0; k < depth; k++)
    sum += a[row * depth + k] * a[column * depth + k] * weights[(row - column) * depth + k];
  c[row * rows + column] = sum;
}

int main(int, char **arguments) {
  int rows = atoi(arguments[1]), columns = atoi(arguments[2]), depth = atoi(arguments[3]), cells = rows * columns;
  int in_rows = depth ? rows * depth : 1, in_columns = depth ? columns * depth : 1;
  float *a = sequence<float>(in_rows, -900), *b = sequence<float>(in_columns, -77), *c = sequence<float>(cells);
  dim3 block(32, 8), grid((columns + 31) / 32, (rows + 7) / 8);
  scaled_product<<<grid, block>>>(c, a, b, opaque(1.37f), rows, columns, depth);
  show("scaled_product", c, cells);
  int *turns = sequence(cells);
  closest<<<grid, block>>>(turns, sequence<short>(in_rows), sequence<double>(in_columns), rows, columns, depth);
  show("closest", turns, cells);
  triangle<<<grid, block>>>(c, a, rows, columns, depth);
  show("triangle", c, cells);
  float *square = sequence<float>(rows * rows);
  weighted_triangle<<<grid, block>>>(square, a, a, rows, depth);
  show("weighted_triangle", square, rows * rows);
}

// One thread does several threads' work, at sizes that are multiples of everything and of nothing.
// targets: cuda hip
#include "../../helpers.h"

// applied: coarsen in darken: the work of 16 neighbouring threads
// applied: coarsen in darken: wide accesses
__global__ void darken(unsigned char *out, const unsigned char *in, size_t count) {
  size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i] * 3 / 4;
}

// applied: coarsen in blur: the work of 4 by 4 neighbouring threads
// applied: coarsen in blur: the work of 4 threads
// applied: coarsen in blur: in common are made once
__global__ void blur(int *out, const int *in, unsigned rows, unsigned columns) {
  unsigned column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns) return;
  unsigned i = row * columns + column;
  int sum = in[i];
  if (row > 0 && row + 1 < rows && column > 0 && column + 1 < columns)
    sum += 2 * in[i - 1] + 3 * in[i + 1] + 5 * in[i - columns] + 7 * in[i + columns];
  out[i] = sum;
}

// Only the lower triangle is wanted, so the patches on the diagonal run their loop under masks.
// applied: coarsen in lower_product: the work of 4 by 4
__global__ void lower_product(float *out, const float *left, const float *right, int rows, int columns, int depth) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row >= rows || column >= columns || column > row) return;
  float sum = 0;
  for (int k = 0; k < depth; k++) sum += left[row * depth + k] * right[k * columns + column];
  out[row * columns + column] = sum;
}

// applied: coarsen in first_of_three: the work of 4 threads
// not-applied: coarsen in first_of_three: wide accesses
__global__ void first_of_three(int *out, const int *in, int count) {
  int i = thread_index();
  if (3 * i < count) out[3 * i] = in[3 * i] + 1;
}

// declined: coarsen in add_rows: its loop already keeps many loads in flight
__global__ void add_rows(int *out, const int *in, int rows, int columns) {
  int row = thread_index(), sum = 0;
  if (row >= rows) return;
  for (int column = 0; column < columns; column++) sum += in[row * columns + column];
  out[row] = sum;
}

int main() {
  const int sizes[][3] = {{72, 136, 12}, {67, 141, 7}, {1, 3, 1}};
  for (int size = 0; size < opaque(3); size++) {
    int rows = sizes[size][0], columns = sizes[size][1], depth = sizes[size][2], count = rows * columns;
    dim3 block(16, 8), grid((columns + 15) / 16, (rows + 7) / 8);
    auto *dark = sequence<unsigned char>(count);
    darken<<<(count + 63) / 64, 64>>>(dark, sequence<unsigned char>(count, 5), count);
    show("darken", dark, count);

    int *out = sequence(count), *in = sequence(count, 3);
    blur<<<grid, block>>>(out, in, rows, columns);
    show("blur", out, count);
    first_of_three<<<(count + 63) / 64, 64>>>(out, in, count);
    show("first_of_three", out, count);
    add_rows<<<(rows + 63) / 64, 64>>>(out, in, rows, columns);
    show("add_rows", out, count);

    float *product = sequence<float>(count), *left = sequence<float>(rows * depth, -99);
    lower_product<<<grid, block>>>(product, left, sequence<float>(depth * columns), rows, columns, depth);
    show("lower_product", product, count);
  }
}

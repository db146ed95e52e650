#include "matrix.h"

#include <stdio.h>
#include <stdlib.h>

static void *allocate_or_exit(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) {
    perror("calloc");
    exit(1);
  }
  return memory;
}

struct matrix matrix_create(int rows, int columns) {
  int32_t *values = allocate_or_exit(rows * columns, sizeof *values);
#pragma omp target enter data map(alloc : values[0 : rows * columns])
  return (struct matrix){rows, columns, values};
}

void matrix_upload(struct matrix matrix) {
#pragma omp target update to(matrix.values[0 : matrix.rows * matrix.columns])
}

void matrix_download(struct matrix matrix) {
#pragma omp target update from(matrix.values[0 : matrix.rows * matrix.columns])
}

void matrix_multiply_transposed(struct matrix left, struct matrix right, struct matrix result) {
  int rows = result.rows, columns = result.columns, depth = left.columns;
  int32_t *a = left.values, *b = right.values, *c = result.values;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) {
      c[i * columns + j] = 0;
      for (int k = 0; k < depth; k++)
        c[i * columns + j] += a[i * depth + k] * b[j * depth + k];
    }
}

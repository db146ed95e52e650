#pragma once

#include <stdint.h>

// Stored by rows, and mapped to the device for its whole life.
struct matrix {
  int rows, columns;
  int32_t *values;
};

struct matrix matrix_create(int rows, int columns);
void matrix_upload(struct matrix matrix);
void matrix_download(struct matrix matrix);

// Computes result = left * transpose(right), as a layer of a quantised network does.
void matrix_multiply_transposed(struct matrix left, struct matrix right, struct matrix result);

// An integer matrix product that accumulates in its output, on buffers from an allocation wrapper.
// Arguments: BATCH INPUTS OUTPUTS REPEATS
#include "matrix.h"
#include "workload.h"

static struct matrix random_matrix(int rows, int columns) {
  struct matrix matrix = matrix_create(rows, columns);
  for (int i = 0; i < rows * columns; i++)
    matrix.values[i] = (int8_t)next_random();
  matrix_upload(matrix);
  return matrix;
}

int main(int argc, char **argv) {
  int batch = integer_argument(argc, argv, 1);
  int inputs = integer_argument(argc, argv, 2);
  int outputs = integer_argument(argc, argv, 3);
  int repeats = integer_argument(argc, argv, 4);

  struct matrix activations = random_matrix(batch, inputs);
  struct matrix weights = random_matrix(outputs, inputs);
  struct matrix result = matrix_create(batch, outputs);
  for (int repeat = 0; repeat < repeats; repeat++)
    matrix_multiply_transposed(activations, weights, result);

  matrix_download(result);
  print_checksum(result.values, batch * outputs * sizeof(int32_t));
}

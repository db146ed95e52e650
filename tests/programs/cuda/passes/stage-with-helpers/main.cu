// A few threads with long serial loops, whose loads and stores go through tiles that helper threads fill and empty.
// targets: cuda hip
// arguments: 37 531
// arguments: 20 264
// arguments: 3 1
#include "../../noise.h"

// applied: stage in along_rows: helper threads load ahead for a loop, in tiles of 8 threads
// applied: stage in along_rows: with wide accesses
__global__ void along_rows(double *out, const double *matrix, const double *weights, size_t rows, size_t columns) {
  size_t row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  out[row] = 0;
  for (size_t column = 0; column < columns; column++) out[row] += matrix[row * columns + column] * weights[column];
}

// The first column is not the first of a block, and the second loop needs the first one's result.
// applied: stage in project: load ahead
// applied: spread in project: share the turns
__global__ void project(float *matrix, const float *basis, int pivot, int rows, int columns) {
  int column = thread_index();
  if (column <= pivot || column >= columns) return;
  float dot = 0;
  for (int row = 0; row < rows; row++) dot += basis[row] * matrix[row * columns + column];
  for (int row = 0; row < rows; row++) matrix[row * columns + column] -= basis[row] * dot;
}

// applied: stage in running_bytes: and store its results
__global__ void running_bytes(unsigned char *out, const unsigned char *in, unsigned rows, unsigned columns) {
  unsigned row = thread_index();
  if (row >= rows) return;
  const unsigned char *from = in + row * columns, *end = from + columns;
  unsigned char *to = out + row * columns, level = 1;
  while (from != end) *to++ = level = level * 3 + *from++;
}

struct Sample {
  float value, weight;
};

struct Table {
  Sample *samples;
  int rows, columns;
};

// applied: stage in backwards: and store its results
__global__ void backwards(Table table, int *where) {
  int row = thread_index(), best = -1;
  if (row >= table.rows) return;
  float level = 0, peak = 0;
  for (int column = table.columns - 1; column >= 0; column--) {
    Sample &sample = table.samples[row * table.columns + column];
    sample.value = level = level * 0.5f + sample.value * sample.weight;
    if (level > peak) peak = level, best = column;
  }
  where[row] = best;
}

// Each row has a length of its own, and some rows do nothing.
// applied: stage in ragged: load ahead
__global__ void ragged(float *out, const float *matrix, const int *lengths, const int *picks, int rows, int columns) {
  int row = thread_index();
  if (row >= rows || lengths[row] % 5 == 0) return;
  float sum = 0;
  for (int i = 0; i < lengths[row] * columns / 100; i++) sum += matrix[picks[row * columns + i] * columns / 100];
  out[row] = sum;
}

// What one turn stores, the next one loads.
// applied: stage in eliminate: and store its results
__global__ void eliminate(float *x, const float *a, float *b, int rows, int columns) {
  int row = thread_index();
  if (row >= rows) return;
  for (int column = 1; column < columns; column++) {
    int i = row * columns + column, before = row * columns + (column - 1);
    x[i] = x[i] - x[before] * a[i] / (b[before] + 4);
    b[i] = b[i] - a[i] * a[i] / (b[before] + 4);
  }
}

int main(int, char **arguments) {
  int rows = atoi(arguments[1]), columns = atoi(arguments[2]), count = rows * columns, blocks = (rows + 63) / 64;
  double *sums = noise<double>(rows, 1);
  along_rows<<<blocks, 64>>>(sums, noise<double>(count, 2), noise<double>(columns, 3), rows, columns);
  show_bits("along rows", sums, rows);

  float *matrix = noise(count, 4);
  project<<<blocks, 64>>>(matrix, noise(columns, 5), rows / 2 + 1, columns, rows);
  show_bits("project", matrix, count);

  unsigned char *bytes = noise<unsigned char>(count, 6);
  running_bytes<<<blocks, 64>>>(bytes, noise<unsigned char>(count, 7), rows, columns);
  show_bits("running bytes", bytes, count);

  Table table = {(Sample *)noise(2 * count, 8), rows, columns};
  int *where = noise<int>(rows, 9);
  backwards<<<blocks, 64>>>(table, where);
  show_bits("backwards", table.samples, count);
  show("where", where, rows);

  float *out = noise(rows, 10);
  ragged<<<blocks, 64>>>(out, matrix, noise<int>(rows, 11), noise<int>(count, 12), rows, columns);
  show_bits("ragged", out, rows);

  float *x = noise(count, 13), *b = noise(count, 14);
  eliminate<<<blocks, 64>>>(x, noise(count, 15), b, rows, columns);
  show_bits("x", x, count);
  show_bits("b", b, count);
}

// Loops for helper threads whose turns are tied together: through memory, through branches, or by how they round.
// targets: cuda hip
#include "../../noise.h"

constexpr int ROWS = 12, COLUMNS = 300;

// What a turn stores is a counter, which the next turn loads back and uses as an index.
// applied: spread in stored_counter: helper threads
__global__ void stored_counter(unsigned *out, unsigned *data, const unsigned *in, int columns) {
  int start = thread_index() * columns;
  for (int i = 1; i < columns; i++) {
    data[start + i] = data[start + i - 1] + 1;
    out[start + i] = in[data[start + i]];
  }
}

// The store is not always made, so the next turn must really load.
// applied: stage in sometimes_stored: load ahead
__global__ void sometimes_stored(unsigned *data, const unsigned *in, int columns) {
  int start = thread_index() * columns;
  for (int i = 1; i < columns; i++)
    if (in[start + i] % 2) data[start + i] = data[start + i - 1] * 3 + in[i];
}

// Each store covers half of the one before.
// applied: stage in overlapping: load ahead for a loop, in tiles
__global__ void overlapping(unsigned *data, const unsigned *in, int columns) {
  typedef unsigned long long __attribute__((aligned(4), may_alias)) Pair;
  unsigned start = thread_index() * columns, level = 0;
  for (int i = 0; i < columns - 1; i++) {
    level = level * 3 + in[start + i];
    *(Pair *)(data + start + i) = level * 0x100000003ull;
  }
}

// A block's threads take different loops, and then one that reads what the second has stored.
// applied: stage in either_loop: and store its results
__global__ void either_loop(unsigned *out, unsigned *data, const unsigned *in, int columns) {
  int row = thread_index();
  unsigned level = row;
  switch (in[row] % 3) {
  case 0:
    for (int i = 0; i < columns; i++) level = level * 3 + in[row * columns + i];
    break;
  case 1:
    for (int i = row; i < columns; i++) data[row * columns + i] = level = level * 5 + in[i * ROWS + row];
    break;
  case 2: break;
  default: __builtin_unreachable();
  }
  for (int i = 0; i < columns - row; i++) level = level * 7 + data[row * columns + i];
  out[row] = level;
}

struct Table {
  unsigned entries[COLUMNS + 4 * ROWS];
};

// The struct is not aligned for wide loads, though the rows within it are.
// applied: stage in from_struct: in tiles of 32 threads
__global__ void from_struct(unsigned *out, int columns, Table table) {
  unsigned level = 0;
  for (int i = 0; i < columns; i++) level = level * 3 + table.entries[4 * thread_index() + i];
  out[thread_index()] = level;
}

// On AMD's GPUs, stock clang puts two of these products in a vector, and fuses only the third. The numbers are small
// integers, so the results themselves are exact.
// applied: spread in squared_distances: compute the terms
// applied: coarsen in squared_distances: neighbouring threads
// same-arithmetic: squared_distances
__global__ void squared_distances(float *out, const float *points, int count) {
  const float *own = points + 3 * thread_index();
  float sum = 0;
  for (int i = 0; i < count; i++) {
    float dx = points[3 * i] - own[0], dy = points[3 * i + 1] - own[1], dz = points[3 * i + 2] - own[2];
    sum += dx * dx + dy * dy + dz * dz;
  }
  out[thread_index()] = sum;
}

int main() {
  int columns = opaque(COLUMNS), count = ROWS * COLUMNS;
  unsigned *out = noise<unsigned>(count, 1), *data = noise<unsigned>(count, 2), *in = noise<unsigned>(count, 3);
  stored_counter<<<1, ROWS>>>(out, data, in, columns);
  show("stored counter", out, count);
  sometimes_stored<<<1, ROWS>>>(data, in, columns);
  show("sometimes stored", data, count);
  overlapping<<<1, ROWS>>>(data, in, columns);
  show("overlapping", data, count);
  either_loop<<<1, ROWS>>>(out, data, in, columns);
  show("either loop", out, ROWS);

  Table table;
  for (int i = 0; i < COLUMNS + 4 * ROWS; i++) table.entries[i] = i * i;
  from_struct<<<1, ROWS>>>(out, columns, table);
  show("from struct", out, ROWS);

  int points = opaque(70);
  float *sums = sequence<float>(64);
  squared_distances<<<opaque(2), 32>>>(sums, sequence<float>(3 * points), points);
  show("squared distances", sums, 64);
}

// Loops whose accesses helper threads must not reorder, or may only under a check.
// targets: cuda hip
#include <initializer_list>

#include "../../noise.h"

constexpr int ROWS = 12, COLUMNS = 300;

// declined: stage in three_back: its loads must wait
__global__ void three_back(unsigned *data, int columns) {
  unsigned *row = data + thread_index() * columns;
  for (int i = 3; i < columns; i++) row[i] += row[i - 3] / 2;
}

// The index wraps round, so the loop comes back to what it has stored.
// declined: stage in wrapping_index: its loads must wait
__global__ void wrapping_index(unsigned *data, int columns) {
  unsigned *row = data + thread_index() * columns, level = 0;
  for (int i = 0; i < columns; i++) row[(unsigned char)(i * 8)] = level = (level + row[(unsigned char)(i * 8)]) / 2;
}

// The second launch has a stride of 0.
// applied: stage in any_stride: and store its results
__global__ void any_stride(unsigned *data, int stride, int turns) {
  unsigned level = 0;
  for (int i = 0; i < turns; i++) {
    unsigned &cell = data[i * stride + thread_index()];
    cell = level = (level + cell) * 3;
  }
}

// Each load must come before a later turn's store.
// applied: spread in shift_down: share the turns
__global__ void shift_down(unsigned *data, int columns) {
  unsigned *row = data + thread_index() * columns;
  for (int i = 0; i < columns - 2; i++) row[i] = row[i + 2] + row[i];
}

// The bins stay with their thread, and only the keys are loaded ahead.
// applied: stage in own_bins: load ahead
__global__ void own_bins(unsigned *out, const int *keys, const unsigned *weights, int columns) {
  unsigned bins[10] = {};
  int row = thread_index();
  for (int i = 0; i < columns; i++) bins[keys[row * columns + i] / 10] += weights[row * columns + i];
  out[row] = bins[keys[row] / 10];
}

// What follows the first small value may not be there.
// declined: stage in search: its number of turns is not known
__global__ void search(int *out, const int *keys, int columns) {
  int i = thread_index() * columns;
  while (keys[i] > 5) i++;
  out[thread_index()] = i;
}

// The thread stores, just before the loop and just after it, where helpers load and store.
// applied: stage in around: and store its results
__global__ void around(unsigned *__restrict__ data, int columns, int middle) {
  unsigned *row = data + thread_index() * columns, level = 0;
  row[middle] = 7;
  for (int i = 0; i < columns; i++) row[i] = level = level / 2 + row[i];
  row[middle + 1] += row[middle];
}

// The second loop's step comes from the first loop's counter, and its last counter is used afterwards.
// applied: stage in in_sequence: load ahead
__global__ void in_sequence(unsigned *out, const unsigned *data, int first_turns, int columns) {
  const unsigned *row = data + thread_index() * columns;
  unsigned sum = 0, weight = 0;
  int i = 0, last;
  do sum = sum * 3 + row[last = i];
  while (++i < first_turns + thread_index());
  for (; i < columns; i++, weight += last) sum = sum * 5 + row[i] * weight;
  out[thread_index()] = sum + i + weight;
}

// Threads that skip the loop must still go on after the helpers' barriers.
// applied: stage in early_ways_out: load ahead
__global__ void early_ways_out(unsigned *out, const unsigned *data, const int *keys, int columns) {
  int row = thread_index();
  unsigned sum = row;
  switch (keys[row] % 4) {
  case 0: return;
  case 1: sum = data[row]; break;
  case 2: sum = 7; [[fallthrough]];
  default:
    for (int i = 0; i < columns; i++) sum = sum * 3 + data[i * ROWS + row] / (keys[i] + 1);
  }
  out[row] = sum;
}

// declined: stage in grid_stride: the threads share out its turns already
__global__ void grid_stride(unsigned *data, int count) {
  for (int i = thread_index(); i < count; i += ROWS) data[i] *= 3;
}

int main() {
  int columns = opaque(COLUMNS), count = ROWS * COLUMNS, *keys = noise<int>(count, 1), *found = noise<int>(ROWS, 2);
  unsigned *data = noise<unsigned>(count, 3), *out = noise<unsigned>(ROWS, 4);
  three_back<<<1, ROWS>>>(data, columns);
  show("three back", data, count);
  wrapping_index<<<1, ROWS>>>(data, columns);
  show("wrapping index", data, count);
  for (int stride : {ROWS, 0}) any_stride<<<1, ROWS>>>(data, opaque(stride), columns);
  show("any stride", data, count);
  shift_down<<<1, ROWS>>>(data, columns);
  show("shift down", data, count);
  own_bins<<<1, ROWS>>>(out, keys, data, columns);
  show("own bins", out, ROWS);
  search<<<1, ROWS>>>(found, keys, columns);
  show("search", found, ROWS);
  around<<<1, ROWS>>>(data, columns, opaque(100));
  show("around", data, count);
  in_sequence<<<1, ROWS>>>(out, data, opaque(70), columns);
  show("in sequence", out, ROWS);
  early_ways_out<<<1, ROWS>>>(out, data, keys, columns);
  show("early ways out", out, ROWS);
  grid_stride<<<1, ROWS>>>(data, opaque(count));
  show("grid stride", data, count);
}

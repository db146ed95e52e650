// Each kernel is launched once at a size where nothing can be gained, and then once at a size where much can.
// tests/cases/gpu/first_choice.rs checks that the static model keeps the original for the first, and not for the second.
// targets: cuda hip
// applied: stage in add_up_rows
// applied: reblock in add_one
// applied: noalias in add_up_in_any_order
#include "../../helpers.h"

struct Shape {
  int rows, columns;
};

// Only the trip count grows, and it is in a struct.
__global__ void add_up_rows(int *sums, const int *cells, Shape shape) {
  int row = thread_index();
  if (row >= shape.rows) return;
  for (int column = 0; column < shape.columns; column++) sums[row] += cells[row * shape.columns + column];
}

// Only the grid grows. Its blocks are tiny.
__global__ void add_one(int *values, int count) {
  int index = thread_index();
  if (index < count) values[index]++;
}

// This may not race, since its variants may round differently. Its sums are small enough to be exact.
__global__ void add_up_in_any_order(float *sums, const float *terms, int count) {
#pragma clang fp reassociate(on)
  for (int term = 0; term < count; term++) sums[thread_index()] += terms[term];
}

int main() {
  constexpr int rows = 61, most_columns = 1001, most_values = 60001;
  int *cells = sequence(rows * most_columns), *sums = sequence(rows), *values = sequence(most_values);
  float *terms = sequence<float>(most_columns), *float_sums = sequence<float>(rows);
  const int lengths[] = {2, most_columns}, counts[] = {41, most_values};

  for (int columns : lengths) add_up_rows<<<2, 32>>>(sums, cells, {opaque(rows), opaque(columns)});
  for (int count : counts) add_one<<<(count + 1) / 2, 2>>>(values, opaque(count));
  for (int count : lengths) add_up_in_any_order<<<1, rows>>>(float_sums, terms, opaque(count));

  show("rows", sums, rows);
  show("values", values, most_values);
  show("in any order", float_sums, rows);
}

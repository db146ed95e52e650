// Waves on a membrane: a five-point stencil, parallel over rows, that stock clang already vectorises.
// Arguments: SIDE STEPS
#include "workload.h"

// Overwrites the previous field with the next one.
static void advance(const double *current, double *previous, int side, double courant_squared) {
#pragma omp target teams distribute parallel for
  for (int y = 1; y < side - 1; y++)
    for (int x = 1; x < side - 1; x++) {
      int at = y * side + x;
      double laplacian = current[at - 1] + current[at + 1] + current[at - side] + current[at + side] - 4 * current[at];
      previous[at] = 2 * current[at] - previous[at] + courant_squared * laplacian;
    }
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  int cells = side * side;
  double *current = malloc(cells * sizeof(double));
  double *previous = malloc(cells * sizeof(double));
  for (int at = 0; at < cells; at++)
    current[at] = previous[at] = next_random() * 0x1p-32;

#pragma omp target data map(current[0 : cells], previous[0 : cells])
  for (int step = 0; step < steps; step++) {
    advance(current, previous, side, 0.25);
    double *next = previous;
    previous = current;
    current = next;
  }

  print_checksum(current, cells * sizeof(double));
}

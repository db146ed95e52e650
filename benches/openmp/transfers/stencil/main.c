// Jacobi relaxation on two buffers that are swapped at each step.
// Arguments: SIDE STEPS
#include "by_hand.h"
#include "workload.h"

static void relax(const float *current, float *next, int side) {
#pragma omp target teams distribute parallel for map(to : current[0 : side * side]) map(next[0 : side * side])
  for (int y = 1; y < side - 1; y++)
    for (int x = 1; x < side - 1; x++) {
      int at = y * side + x;
      next[at] = 0.25f * (current[at - 1] + current[at + 1] + current[at - side] + current[at + side]);
    }
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  int cells = side * side;
  float *current = malloc(cells * sizeof(float));
  float *next = malloc(cells * sizeof(float));
  fill_random(current, cells);
  fill_random(next, cells);

  BY_HAND(omp target enter data map(to : current[0 : cells], next[0 : cells]))
  for (int step = 0; step < steps; step++) {
    relax(current, next, side);
    float *spare = current;
    current = next;
    next = spare;
  }
  BY_HAND(omp target exit data map(from : current[0 : cells]) map(release : next[0 : cells]))

  print_checksum(current, cells * sizeof(float));
  free(current);
  free(next);
}

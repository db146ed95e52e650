// Heat diffusion in a cube: a seven-point stencil in a three-deep collapse nest.
// Arguments: SIDE STEPS
#include "workload.h"

#include <string.h>

static void diffuse(const float *old, float *new, int side, float rate) {
  int plane = side * side;
#pragma omp target teams distribute parallel for collapse(3)
  for (int z = 1; z < side - 1; z++)
    for (int y = 1; y < side - 1; y++)
      for (int x = 1; x < side - 1; x++) {
        int at = z * plane + y * side + x;
        float around = old[at - 1] + old[at + 1] + old[at - side] + old[at + side] + old[at - plane] + old[at + plane];
        new[at] = old[at] + rate * (around - 6 * old[at]);
      }
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  size_t cells = (size_t)side * side * side;
  float *current = malloc(cells * sizeof(float));
  float *next = malloc(cells * sizeof(float));
  fill_random(current, cells);
  memcpy(next, current, cells * sizeof(float));

#pragma omp target data map(current[0 : cells], next[0 : cells])
  for (int step = 0; step < steps; step++) {
    diffuse(current, next, side, 0.1f);
    float *previous = current;
    current = next;
    next = previous;
  }

  print_checksum(current, cells * sizeof(float));
}

// A short chain of springs, stepped by two tiny kernels. The time goes on launches, so any cost of a guard shows.
// Arguments: MASSES STEPS
#include "workload.h"

static void kick(const float *position, float *velocity, int count, float time_step) {
#pragma omp target teams distribute parallel for
  for (int i = 1; i < count - 1; i++)
    velocity[i] += time_step * (position[i - 1] - 2 * position[i] + position[i + 1]);
}

static void drift(float *position, const float *velocity, int count, float time_step) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    position[i] += time_step * velocity[i];
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  float *position = malloc(count * sizeof(float));
  float *velocity = calloc(count, sizeof(float));
  fill_random(position, count);

#pragma omp target data map(position[0 : count]) map(to : velocity[0 : count])
  for (int step = 0; step < steps; step++) {
    kick(position, velocity, count, 0.05f);
    drift(position, velocity, count, 0.05f);
  }

  print_checksum(position, count * sizeof(float));
}

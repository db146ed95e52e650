#include "../../helpers.h"

__global__ void accumulate(int *sum, const int *values, int n) {
  for (int j = 0; j < n; j++) *sum += values[j];
}

void run_in_library() {
  int *sum = sequence(1);
  accumulate<<<1, 1>>>(sum, sequence(8), 8);
  show("library", sum, 1);
}

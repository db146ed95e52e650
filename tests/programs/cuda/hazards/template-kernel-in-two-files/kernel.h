#include "../../helpers.h"

template <typename T> __global__ void accumulate(T *sum, const T *values, int n, int divisor) {
  for (int j = 0; j < n; j++) *sum += values[j] / divisor;
}

void run_other(int *a, int *b);

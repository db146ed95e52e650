#include "quantiser.h"

void Quantiser::split(const int *values, int *levels, int *errors, int count) const {
  int step = step_;
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) {
    int rounding = values[i] < 0 ? -step / 2 : step / 2;
    levels[i] = (values[i] + rounding) / step;
    errors[i] = values[i] - levels[i] * step;
  }
}

#include "fir.h"

#include <stdlib.h>

struct fir_filter fir_create(int length) {
  struct fir_filter filter = {length, malloc(length * sizeof(float))};
  for (int tap = 0; tap < length; tap++)
    filter.taps[tap] = 1.0f / (1 + abs(tap - length / 2));
  return filter;
}

void fir_apply(const struct fir_filter *filter, const float *input, float *output, int count) {
  int length = filter->length;
  const float *taps = filter->taps;
#pragma omp target teams distribute parallel for map(to : taps[0 : length])
  for (int i = 0; i < count; i++) {
    float sum = 0;
    for (int tap = 0; tap < length; tap++)
      sum += taps[tap] * input[i + tap];
    output[i] = sum;
  }
}

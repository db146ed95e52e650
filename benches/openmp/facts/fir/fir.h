#pragma once

struct fir_filter {
  int length;
  float *taps;
};

struct fir_filter fir_create(int length);

// Reads `count + filter->length` samples and writes `count`.
void fir_apply(const struct fir_filter *filter, const float *input, float *output, int count);

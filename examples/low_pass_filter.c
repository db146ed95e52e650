// Filters a long recording with a low-pass FIR filter, at one cut-off frequency after another.
//
// The host knows that the filter has 16 taps and that its three buffers are distinct. Stock clang builds the kernel
// knowing neither, so it stores to `output` on every step of a short scalar loop. `make demo` shows the difference.
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct filter {
  int length;
  float *taps;
};

// A sinc pulse under a Hann window. The cut-off is a fraction of the sample rate.
static void design_low_pass(struct filter *filter, double cut_off) {
  for (int tap = 0; tap < filter->length; tap++) {
    double offset = tap - (filter->length - 1) / 2.0;
    double window = 0.5 + 0.5 * cos(2 * M_PI * offset / filter->length);
    filter->taps[tap] = window * sin(2 * M_PI * cut_off * offset) / (M_PI * offset);
  }
}

static void apply(const struct filter *filter, const float *input, float *output, int count) {
  int length = filter->length;
  const float *taps = filter->taps;
#pragma omp target teams distribute parallel for map(to : taps[0 : length])
  for (int i = 0; i < count; i++) {
    output[i] = 0;
    for (int tap = 0; tap < length; tap++)
      output[i] += taps[tap] * input[i + tap];
  }
}

static uint64_t checksum(const float *samples, int count) {
  uint64_t hash = 0;
  for (int i = 0; i < count; i++) {
    uint32_t bits;
    memcpy(&bits, &samples[i], sizeof bits);
    hash = (hash ^ bits) * 0x100000001b3;
  }
  return hash;
}

int main(int argc, char **argv) {
  int count = argc > 1 ? atoi(argv[1]) : 200000;
  int bands = argc > 2 ? atoi(argv[2]) : 800;

  struct filter filter = {.length = 16};
  filter.taps = malloc(filter.length * sizeof(float));
  int padded_count = count + filter.length;
  float *input = malloc(padded_count * sizeof(float));
  float *output = malloc(count * sizeof(float));
  for (int i = 0; i < padded_count; i++)
    input[i] = sinf(i * 0.01f) + 0.25f * sinf(i * 2.5f);

#pragma omp target data map(to : input[0 : padded_count]) map(from : output[0 : count])
  for (int band = 1; band <= bands; band++) {
    design_low_pass(&filter, 0.25 * band / bands);
    apply(&filter, input, output, count);
  }

  printf("checksum %016llx\n", (unsigned long long)checksum(output, count));
  free(output);
  free(input);
  free(filter.taps);
}

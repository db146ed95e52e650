// Lowers the sample rate of 16-bit audio by averaging. The factor follows from a global configuration.
// Arguments: SAMPLES REPEATS
#include "workload.h"

struct audio_config {
  int input_rate, output_rate;
} config = {48000, 12000};

static void downsample(const int16_t *input, int16_t *output, int output_count, int factor) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < output_count; i++) {
    int sum = 0;
    for (int phase = 0; phase < factor; phase++)
      sum += input[i * factor + phase];
    output[i] = sum / factor;
  }
}

int main(int argc, char **argv) {
  int input_count = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  int factor = config.input_rate / config.output_rate;
  int output_count = input_count / factor;
  int16_t *input = malloc(input_count * sizeof *input);
  int16_t *output = malloc(output_count * sizeof *output);
  for (int i = 0; i < input_count; i++)
    input[i] = (int16_t)next_random();

#pragma omp target data map(to : input[0 : input_count]) map(from : output[0 : output_count])
  for (int repeat = 0; repeat < repeats; repeat++)
    downsample(input, output, output_count, factor);

  print_checksum(output, output_count * sizeof *output);
}

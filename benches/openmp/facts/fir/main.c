// An audio filter whose length is chosen in one file and used in another.
// Arguments: SAMPLES REPEATS
#include "fir.h"
#include "workload.h"

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  struct fir_filter filter = fir_create(15);
  int padded_count = count + filter.length;
  float *input = malloc(padded_count * sizeof(float));
  float *output = malloc(count * sizeof(float));
  fill_random(input, padded_count);

#pragma omp target data map(to : input[0 : padded_count]) map(from : output[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    fir_apply(&filter, input, output, count);

  print_checksum(output, count * sizeof(float));
}

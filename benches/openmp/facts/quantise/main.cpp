// Quantises transform coefficients. The divisor is a constructor's argument, and the kernel is in another file.
// Arguments: COEFFICIENTS REPEATS
#include "quantiser.h"
#include "workload.h"

#include <vector>

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  std::vector<int> coefficients(count), level_storage(count), error_storage(count);
  for (int &coefficient : coefficients)
    coefficient = int(next_random() % 4096) - 2048;

  Quantiser quantiser(12);
  int *values = coefficients.data(), *levels = level_storage.data(), *errors = error_storage.data();
#pragma omp target data map(to : values[0 : count]) map(from : levels[0 : count], errors[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    quantiser.split(values, levels, errors, count);

  print_checksum(levels, count * sizeof(int));
  print_checksum(errors, count * sizeof(int));
}

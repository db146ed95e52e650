// Sum, minimum and maximum reductions. They are on integers, so the order in which threads finish cannot show.
// Arguments: READINGS REPEATS
#include "workload.h"

#include <limits.h>

struct statistics {
  long long sum, sum_of_squares;
  int lowest, highest;
};

static struct statistics summarise(const int *readings, int count, int baseline) {
  long long sum = 0, sum_of_squares = 0;
  int lowest = INT_MAX, highest = INT_MIN;
#pragma omp target teams distribute parallel for reduction(+ : sum, sum_of_squares) reduction(min : lowest)            \
    reduction(max : highest)
  for (int i = 0; i < count; i++) {
    int value = readings[i] - baseline;
    sum += value;
    sum_of_squares += (long long)value * value;
    lowest = value < lowest ? value : lowest;
    highest = value > highest ? value : highest;
  }
  return (struct statistics){sum, sum_of_squares, lowest, highest};
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  int *readings = malloc(count * sizeof(int));
  struct statistics *results = malloc(repeats * sizeof *results);
  for (int i = 0; i < count; i++)
    readings[i] = next_random() % 65536;

#pragma omp target data map(to : readings[0 : count])
  for (int baseline = 0; baseline < repeats; baseline++)
    results[baseline] = summarise(readings, count, baseline);

  print_checksum(results, repeats * sizeof *results);
}

// A weighted moving average over a series of prices. The window is read from the command line.
// Arguments: PRICES WINDOW REPEATS
#include "workload.h"

static void smooth(const float *prices, float *averages, int count, int window) {
#pragma omp target teams distribute parallel for
  for (int day = 0; day < count; day++) {
    float sum = 0;
    for (int offset = 0; offset < window; offset++)
      sum += (offset + 1) * prices[day + offset];
    averages[day] = sum / (window * (window + 1) / 2);
  }
}

int main(int argc, char **argv) {
  int price_count = integer_argument(argc, argv, 1);
  int window = integer_argument(argc, argv, 2);
  int repeats = integer_argument(argc, argv, 3);

  int average_count = price_count - window + 1;
  float *prices = malloc(price_count * sizeof(float));
  float *averages = malloc(average_count * sizeof(float));
  fill_random(prices, price_count);

#pragma omp target data map(to : prices[0 : price_count]) map(from : averages[0 : average_count])
  for (int repeat = 0; repeat < repeats; repeat++)
    smooth(prices, averages, average_count, window);

  print_checksum(averages, average_count * sizeof(float));
}

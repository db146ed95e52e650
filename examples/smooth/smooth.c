// Takes a moving average of prices, over a window that the command line gives.
#include <stdio.h>
#include <stdlib.h>

static void smooth(const float *prices, float *averages, int count, int window) {
#pragma omp target teams distribute parallel for map(to : prices[0 : count + window]) map(from : averages[0 : count])
  for (int day = 0; day < count; day++) {
    float sum = 0;
    for (int i = 0; i < window; i++)
      sum += prices[day + i];
    averages[day] = sum / window;
  }
}

int main(int argc, char **argv) {
  int count = argc == 3 ? atoi(argv[1]) : 0;
  int window = argc == 3 ? atoi(argv[2]) : 0;
  if (count < 1 || window < 1) {
    fputs("usage: smooth DAYS WINDOW\n", stderr);
    return 2;
  }
  float *prices = malloc((count + window) * sizeof(float));
  float *averages = malloc(count * sizeof(float));
  for (int day = 0; day < count + window; day++)
    prices[day] = 100 + day % 17;
  smooth(prices, averages, count, window);
  printf("%g\n", averages[count - 1]);
  free(averages);
  free(prices);
}

// The divisor is a field of a struct that the host fills with constants.
#include <stdio.h>

struct Settings {
  int n, divisor;
};

// applied: constants in divide
__attribute__((noinline)) static void divide(int *values, const struct Settings *settings) {
  int n = settings->n, divisor = settings->divisor;
#pragma omp target teams distribute parallel for map(tofrom: values[0:n])
  for (int i = 0; i < n; i++) values[i] /= divisor;
}

int main(void) {
  int values[4] = {20, 50, 99, -30};
  struct Settings settings = {.n = 4, .divisor = 7};
  divide(values, &settings);
  for (int i = 0; i < 4; i++) printf("%d\n", values[i]);
  return 0;
}

// applied: constants in divide
__attribute__((noinline)) void divide(int *values, int n, int divisor) {
#pragma omp target teams distribute parallel for map(tofrom: values[0:n])
  for (int i = 0; i < n; i++) values[i] /= divisor;
}

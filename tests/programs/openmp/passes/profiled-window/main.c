// The window is known only at run time. The profiled run has another length, and a start that never repeats.
// training: 300
// applied: profile in window_sums: is 5 in 100% of the recorded launches
// applied: constants in window_sums: is 5: checked at the launch
// runs: window_sums*_hetlink
#include <stdio.h>
#include <stdlib.h>

static volatile int hidden_window = 5;

static void window_sums(int *values, int length, int window, int start) {
#pragma omp target teams distribute parallel for map(tofrom : values[0 : length])
  for (int i = 0; i < length; i++) {
    int sum = 0;
    for (int tap = 0; tap < window; tap++) sum += (start + i) ^ tap;
    values[i] += sum;
  }
}

int main(int argc, char **argv) {
  int length = argc > 1 ? atoi(argv[1]) : 20, *values = calloc(length, sizeof(int));
  for (int start = 0; start < 200; start++) window_sums(values, length, hidden_window, start);
  printf("%d %d\n", values[0], values[length - 1]);
}

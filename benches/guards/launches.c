// Prints the best time of one launch, in nanoseconds.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

enum { COUNT = 1000, LAUNCHES = 200000, ROUNDS = 20 };

// Nothing can be proved of pointers that pass through here.
static float *volatile hidden[4];

int main(void) {
  for (int i = 0; i < 4; i++)
    hidden[i] = calloc(COUNT, sizeof(float));
  float *next = hidden[0], *now = hidden[1], *rate = hidden[2], *source = hidden[3];
  double best = 1e9;
#pragma omp target data map(next[0 : COUNT], now[0 : COUNT], rate[0 : COUNT], source[0 : COUNT])
  for (int round = 0; round < ROUNDS; round++) {
    double start = omp_get_wtime();
    for (int launch = 0; launch < LAUNCHES; launch++) {
#pragma omp target teams distribute parallel for
      for (int i = 0; i < COUNT; i++)
        next[i] = now[i] * rate[i] + source[i];
      float *old = now;
      now = next, next = old;
    }
    double time = (omp_get_wtime() - start) / LAUNCHES;
    best = time < best ? time : best;
  }
  printf("%f\n", best * 1e9);
}

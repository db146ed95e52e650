// A data region in a loop keeps its data only if the host does nothing in it but launch.
// applied: transfers: copies `quiet[0:N]` only when the other side needs it
// declined: transfers: may copy `watched[0:N]` in a loop, where a data directive says so
#include <stdio.h>
#include <stdlib.h>

enum { N = 100 };

static void increment(int *values) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < N; i++)
    values[i] += i;
}

int main(void) {
  int *quiet = calloc(N, sizeof(int)), *watched = calloc(N, sizeof(int)), seen = 0;
  for (int step = 0; step < 50; step++) {
#pragma omp target data map(quiet[0 : N])
    {
      increment(quiet);
      increment(quiet);
    }
#pragma omp target data map(watched[0 : N])
    {
      increment(watched);
      seen += watched[1];
    }
  }
  printf("%d %d %d\n", quiet[1], watched[1], seen);
}

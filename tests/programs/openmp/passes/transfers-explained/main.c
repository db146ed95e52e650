// The report names what keeps each transfer in its loop.
// applied: transfers: copies `values[0:*]` only when the other side needs it
// declined: transfers: may copy `values[0:*]` in a loop, where the host reads it
// declined: transfers: may copy all the data in a loop, where the host calls `log_step`
// declined: transfers: maps `weights` at every launch: it is on the stack
// declined: transfers: may copy `weights[0]` in a loop, where a data directive says so
#include <stdio.h>
#include <stdlib.h>

enum { N = 100 };
void log_step(int step);

int main(void) {
  int *values = calloc(N, sizeof(int)), weights[N];
  for (int i = 0; i < N; i++)
    weights[i] = i;
  for (int step = 0; step < 40; step++) {
#pragma omp target map(values[0 : N])
    for (int i = 0; i < N; i++)
      values[i] += weights[i];
    if (step % 16 == 0)
      printf("%d\n", values[step + 1]);
#pragma omp target update to(weights[0])
    if (step == 2)
      log_step(step);
  }
}

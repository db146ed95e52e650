// One divisor grows as the loop runs, and the other is in the buffer that the loop writes.
// declined: division in shrink: its divisor may change
// not-applied: division
#include <stdio.h>

static void shrink(int *values, const int *divisor, int count, int first) {
#pragma omp target map(tofrom : values[0 : count])
  for (int i = 0; i < count; i++) values[i] = values[i] / *divisor + 1000 % (first + i);
}

int main(void) {
  int values[6] = {90, 80, 7, 600, 500, 400};
  volatile int count = 6, first = 3, where = 2;
  shrink(values, values + where, count, first);
  for (int i = 0; i < 6; i++) printf("%d\n", values[i]);
}

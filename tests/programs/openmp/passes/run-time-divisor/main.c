// The number of bins is known only at run time, and what is divided is data.
// applied: division in bin: prepared before the loops
// runs: bin*_hetlink
#include <stdio.h>

static void bin(unsigned *keys, int count, unsigned bins) {
#pragma omp target teams distribute parallel for map(tofrom : keys[0 : count])
  for (int i = 0; i < count; i++) keys[i] %= bins;
}

int main(void) {
  unsigned keys[100];
  for (int i = 0; i < 100; i++) keys[i] = 2654435761u * i;
  volatile int count = 100, bins = 1009;
  bin(keys, count, bins);
  printf("%u %u %u\n", keys[1], keys[50], keys[99]);
}

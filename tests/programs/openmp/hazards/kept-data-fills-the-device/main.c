// The device, whose memory here is the process's own, has room for two of the arrays but not for all four.
// applied: transfers
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SIZE = 40 << 20, ARRAYS = 4 };

static void increment(char *bytes, int size) {
#pragma omp target map(bytes[0 : size])
  bytes[0]++;
}

int main(void) {
  char *arrays[ARRAYS];
  for (int i = 0; i < ARRAYS; i++)
    arrays[i] = calloc(SIZE, 1);
  increment(arrays[0], 1);

  unsigned long pages;
  if (fscanf(fopen("/proc/self/statm", "r"), "%lu", &pages) != 1)
    return 1;
  rlim_t limit = pages * getpagesize() + SIZE * 5 / 2;
  setrlimit(RLIMIT_AS, &(struct rlimit){limit, limit});

  for (int step = 0; step < 2 * ARRAYS; step++)
    increment(arrays[step % ARRAYS], SIZE);
  printf("%d %d\n", arrays[0][0], arrays[3][0]);
}

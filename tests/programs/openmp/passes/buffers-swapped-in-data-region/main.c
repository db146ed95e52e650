// Two resident buffers trade roles at every step, and reach the kernel as bare pointers.
#include <stdio.h>

static volatile int steps = 4, window = 3;

// applied: noalias in smooth
// runs: smooth*_hetlink
__attribute__((noinline)) static void smooth(int *next, const int *previous, int width) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < 16; i++) {
    next[i] = 0;
    for (int j = 0; j < width; j++) next[i] += previous[(i + j) % 16];
  }
}

int main(void) {
  int first[16], second[16], *previous = first, *next = second;
  for (int i = 0; i < 16; i++) first[i] = i;
#pragma omp target data map(tofrom: first) map(alloc: second)
  for (int step = 0; step < steps; step++) {
    smooth(next, previous, window);
    int *newest = next;
    next = previous;
    previous = newest;
  }
  printf("%d %d\n", first[0], first[15]);
  return 0;
}

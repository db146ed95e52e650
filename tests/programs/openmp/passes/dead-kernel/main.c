// Nothing calls the function that holds one of the two kernels.
#include <stdio.h>

// applied: dead-kernels
int never_called(int value) {
#pragma omp target map(tofrom: value)
  value *= 3;
  return value;
}

// not-applied: dead-kernels in main
int main(void) {
  int value = 21;
#pragma omp target map(tofrom: value)
  value *= 2;
  printf("%d\n", value);
  return 0;
}

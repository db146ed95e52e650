// Only a kernel that fills its whole section may do without the copy in.
// applied: transfers in fill_all: does not copy `values[0:length]` in
// not-applied: transfers in fill_odd: does not copy
// not-applied: transfers in fill_from_second: does not copy
// not-applied: transfers in fill_if: does not copy
// not-applied: transfers in fill_each_team: does not copy
#include <stdio.h>
#include <stdlib.h>

static void fill_all(int *values, int length, int count, int unused) {
#pragma omp target teams distribute parallel for map(values[0 : length])
  for (int i = 0; i < count; i++)
    values[i] = i;
}

static void fill_odd(int *values, int length, int count, int unused) {
#pragma omp target teams distribute parallel for map(values[0 : length])
  for (int i = 0; i < count; i++)
    if (i % 2)
      values[i] = i;
}

static void fill_from_second(int *values, int length, int count, int unused) {
#pragma omp target teams distribute parallel for map(values[0 : length])
  for (int i = 1; i < count; i++)
    values[i] = i;
}

static void fill_if(int *values, int length, int count, int is_wanted) {
#pragma omp target teams distribute parallel for map(values[0 : length])
  for (int i = 0; i < count; i++)
    if (is_wanted)
      values[i] = i;
}

static void fill_each_team(int *values, int length, int count, int teams) {
#pragma omp target teams distribute map(values[0 : length])
  for (int team = 0; team < teams; team++) {
#pragma omp parallel for
    for (int i = 0; i < count; i++)
      values[i] = i;
  }
}

int main(void) {
  void (*volatile kernels[])(int *, int, int, int) = {fill_all, fill_odd, fill_from_second, fill_if, fill_each_team};
  int *values = malloc(100 * sizeof(int));
  for (int kernel = 0; kernel < 5; kernel++) {
    for (int count = 100; count >= -2; count -= count > 99 ? 1 : 101) {
      int sum = 0;
      for (int i = 0; i < 100; i++)
        values[i] = 1000;
      kernels[kernel](values, 100, count, 0);
      for (int i = 0; i < 100; i++)
        sum += values[i];
      printf("%d ", sum);
    }
    printf("\n");
  }
}

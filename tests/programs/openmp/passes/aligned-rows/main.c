// SSE wants aligned operands. The second mapping starts one element in, so the device's pointer is not aligned.
#include <stdio.h>
#include <stdlib.h>
static volatile int offsets[] = {0, 1}, size = 8;

// applied: alignment in sum_rows: `rows` is aligned to 16 bytes: checked at the launch
// runs: sum_rows*_hetlink
__attribute__((noinline)) static void sum_rows(int *sums, const int *rows, int n, int start) {
#pragma omp target teams distribute parallel for map(tofrom: sums[0:n]) map(to: rows[start:4000])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < 256; j++) sums[i] += rows[(i + 1) * 256 + j];
}

int main(void) {
  int n = size, *sums = calloc(n, sizeof *sums), *rows = malloc(4096 * sizeof *rows);
  for (int i = 0; i < 4096; i++) rows[i] = i;
  for (int round = 0; round < 2; round++) {
    sum_rows(sums, rows, n, offsets[round]);
    printf("%d %d\n", sums[0], sums[n - 1]);
  }
  return 0;
}

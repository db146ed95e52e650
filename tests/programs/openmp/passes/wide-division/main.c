// The index is 64 bits wide, but the host can see that it is small. A key from memory could be anything.
// applied: narrowing in stride_through: checked at the launch
// applied: division in stride_through
// declined: narrowing in reduce_keys: do not bound its operands
#include <stdio.h>

static void stride_through(size_t *order, size_t count, size_t step) {
#pragma omp target teams distribute parallel for map(from : order[0 : count])
  for (size_t i = 0; i < count; i++) order[i] = i * step % count;
}

static void reduce_keys(size_t *keys, size_t count, size_t bins) {
#pragma omp target teams distribute parallel for map(tofrom : keys[0 : count])
  for (size_t i = 0; i < count; i++) keys[i] %= bins;
}

int main(void) {
  size_t order[101];
  volatile size_t count = 101, step = 37, bins = 10;
  stride_through(order, count, step);
  printf("%zu %zu\n", order[3], order[100]);
  reduce_keys(order, count, bins);
  printf("%zu %zu\n", order[3], order[100]);
}

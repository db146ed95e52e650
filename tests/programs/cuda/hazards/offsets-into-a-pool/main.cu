// Catches taking a pool's blocks for separate allocations: two blocks may be apart at one launch, and meet at the next.
// targets: cuda hip
#include "../../helpers.h"

struct Pool {
  char *next;

  __attribute__((noinline)) int *take(int count) {
    int *block = (int *)next;
    next += count * sizeof(int);
    return block;
  }
};

__global__ void accumulate(int *sum, const int *values, int n) {
  for (int j = 0; j < n; j++) *sum += values[j];
}

int main() {
  Pool pool{(char *)sequence(1024)};
  int *values = pool.take(256), *sum = pool.take(256);
  for (int n = 256; n <= 260; n += 4) {
    accumulate<<<1, 1>>>(sum, values, opaque(n));
    show(n == 256 ? "apart" : "meeting", sum, 1);
  }
}

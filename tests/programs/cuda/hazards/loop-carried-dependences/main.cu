// Catches spreading a thread's loop over more threads, or loading ahead, where iterations depend on earlier ones.
// applied: noalias in distance
// applied: unroll in strided
// applied: division in scatter
// declined: noalias in mirror
// applied: spread in distance: threads of their own
// applied: spread in strided: threads of their own
// declined: spread in scatter: may touch the same
// declined: spread in chase: a value from the one before
// declined: spread in stop_early: end the loop early
#include "../../checks.h"

constexpr int ROWS = 64, WIDTH = 2048, N = ROWS * WIDTH;

// Each thread updates its own row `a`, and may read the matching row `x` of the input.
#define ROW                         \
  unsigned *a = data + TID * WIDTH; \
  [[maybe_unused]] const unsigned *x = input + TID * WIDTH
#define KERNEL(name) __global__ void name(unsigned *data, const unsigned *input, int n, int k)

KERNEL(distance) {
  ROW;
  for (int j = 64; j < n - 64; j++) a[j] = a[j - k] * 3 + x[j];
}

KERNEL(mirror) {
  ROW;
  for (int j = 0; j < n; j++) a[j] += a[n - 1 - j] * k;
}

KERNEL(pivot) {
  ROW;
  for (int j = 0; j < n; j++) a[j] = a[j] * 5 - a[k];
}

KERNEL(strided) {
  ROW;
  for (int j = 0; j < n; j++) a[j * k] = a[j * k] * 3 + x[j];
}

KERNEL(scatter) {
  ROW;
  for (int j = 0; j < n; j++) a[x[j] % k] = j;
}

KERNEL(scatter_update) {
  ROW;
  for (int j = 0; j < n; j++) a[x[j] % k] = a[x[j] % k] * 3 + j;
}

KERNEL(gather) {
  ROW;
  for (int j = 0; j < n; j++) a[j] = a[x[j] % k] + 1;
}

KERNEL(chase) {
  ROW;
  unsigned at = k;
  for (int j = 0; j < n; j++) {
    at = a[at] % n;
    a[at] += x[j];
  }
}

KERNEL(compact) {
  ROW;
  int kept = 0;
  for (int j = 0; j < n; j++)
    if (x[j] % k == 0) a[kept++] = x[j];
}

KERNEL(stop_early) {
  ROW;
  for (int j = 0; j < n; j++) {
    if (x[j] % k == 0) break;
    a[j] += j;
  }
}

KERNEL(running_sum) {
  ROW;
  unsigned s = 0;
  for (int j = 0; j < n; j++) {
    s += x[j] % k;
    a[j] ^= s;
  }
}

KERNEL(budget) {
  ROW;
  unsigned s = 0;
  for (int j = 0; j < n && s < 50000; j++) s += x[j] % k;
  a[0] += s;
}

KERNEL(last_match) {
  ROW;
  int found = -1;
  for (int j = 0; j < n; j++)
    if (x[j] % k == 0) found = j;
  a[1] += found;
}

// The loop's bound lives in memory that the loop writes.
KERNEL(shrinking_bound) {
  ROW;
  a[k] = n;
  for (unsigned j = 0; j < a[k]; j++) a[j] = x[j] % n;
}

// Runs a kernel for each of the values of `k`.
#define RUN(name, ...)                                        \
  for (int k : {__VA_ARGS__}) {                               \
    name<<<2, ROWS / 2>>>(data, input, opaque(WIDTH - 3), k); \
    printf("k=%d ", k);                                       \
    show(#name, data, N * 4);                                 \
  }

int main() {
  unsigned *data = make<unsigned>(N, 1), *input = make<unsigned>(N, 2);
  RUN(distance, 0, 1, -1, 4, 33, -64)
  RUN(mirror, 3)
  RUN(pivot, 1000, 2047)
  RUN(strided, 1, 0)
  RUN(scatter, 7, 2000)
  RUN(scatter_update, 7, 2000)
  RUN(gather, 2000)
  RUN(chase, 5)
  RUN(compact, 3)
  RUN(stop_early, 1, 500)
  RUN(running_sum, 1000)
  RUN(budget, 10, 200)
  RUN(last_match, 900)
  RUN(shrinking_bound, 700)
}

// Each instance of a template is a kernel of its own.
#include "../../helpers.h"

// applied: noalias in accumulate<int, 2>
// applied: noalias in accumulate<double, 3>
// runs: accumulateIi*_hetlink
// runs: accumulateId*_hetlink
// no-store-in-loop: accumulate
template <typename T, int scale> __global__ void accumulate(T *sums, const T *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += scale * values[j];
}

template <typename T, int scale> void run() {
  T *sums = sequence<T>(8);
  accumulate<T, scale><<<2, 4>>>(sums, sequence<T>(20), opaque(20));
  show("sums", sums, 8);
}

int main() {
  run<int, 2>();
  run<double, 3>();
}

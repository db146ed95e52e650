// The kernel's only pointers are those that a lambda has captured.
// targets: cuda hip
#include "../../helpers.h"

// applied: noalias in for_each
// runs: for_each*_hetlink
// no-store-in-loop: for_each
template <typename Body> __global__ void for_each(Body body) { body(thread_index()); }

int main() {
  float *sums = sequence<float>(8), *values = sequence<float>(20);
  int n = opaque(20);
  for_each<<<2, 4>>>([=] __device__(int i) {
    for (int j = 0; j < n; j++) sums[i] += values[j];
  });
  show("sums", sums, 8);
}

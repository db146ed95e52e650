// The kernel's pointers are fields of structs that are passed by value.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

struct Span {
  int count;
  float *data;
};

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(Span sums, Span values) {
  int i = thread_index();
  if (i >= sums.count) return;
  for (int j = 0; j < values.count; j++) sums.data[i] += values.data[j];
}

int main() {
  Span sums{7, sequence<float>(7)}, values{opaque(20), sequence<float>(20)};
  accumulate<<<2, 4>>>(sums, values);
  show("sums", sums.data, sums.count);
}

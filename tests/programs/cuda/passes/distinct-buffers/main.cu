// With its buffers known to be distinct, the sum stays in a register and the inputs take the read-only path.
// targets: cuda cuda-rdc hip hip-rdc
#include "../../helpers.h"

// applied: noalias in multiply
// applied: readonly in multiply
// runs: multiply*_hetlink
// no-store-in-loop: multiply
// sass-has: multiply: LDG*CONSTANT
__global__ void multiply(float *y, const float *matrix, const float *x, int n) {
  int i = thread_index();
  for (int j = 0; j < n; j++) y[i] += matrix[i * n + j] * x[j];
}

int main() {
  int n = opaque(16);
  float *y = sequence<float>(n), *matrix = sequence<float>(n * n), *x = sequence<float>(n);
  multiply<<<2, n / 2>>>(y, matrix, x, n);
  show("y", y, n);
}

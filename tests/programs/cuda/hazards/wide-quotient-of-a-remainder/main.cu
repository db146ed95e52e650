// A remainder is divided by a reciprocal, in a loop. LLVM must not redo the remainder in the 128 bits of that product.
// targets: cuda cuda-rdc hip
// options: --disable=narrowing
#include "../../helpers.h"

// applied: division in add_quotients
__global__ void add_quotients(int *values, long divisor, long count) {
  for (long i = threadIdx.x; i < count; i += blockDim.x)
    values[i] += (i * 12 + blockIdx.x) % 84 / divisor;
}

int main() {
  int *values = sequence(9, 0);
  add_quotients<<<1, 1>>>(values, opaque(7), opaque(9));
  show("sums", values, 9);
}

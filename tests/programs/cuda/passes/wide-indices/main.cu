// The indices are 64 bits wide, but the host can see that they fit in 32.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

// applied: narrowing in transpose: checked at the launch
// applied: division in transpose
// sass-lacks: transpose: MUFU.RCP
// sass-lacks: transpose: CALL
__global__ void transpose(const int *from, int *to, size_t rows, size_t columns, size_t step) {
  for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < rows * columns; i += step)
    to[i % columns * rows + i / columns] = from[i];
}

// declined: narrowing in negate: would save too little
__global__ void negate(int *values, size_t stride) { values[stride * (threadIdx.x + 1)] *= -1; }

int main() {
  int *from = sequence(35), *to = sequence(35);
  transpose<<<2, 4>>>(from, to, opaque(5), opaque(7), opaque(8));
  negate<<<1, 2>>>(to, opaque(1));
  show("transposed", to, 35);
}

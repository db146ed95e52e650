// The block's size is a constant on the host, so the kernel needs no reciprocal.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

// applied: launch-shape in divide
// sass-lacks: divide: MUFU.RCP
__global__ void divide(int *values) { values[thread_index()] /= blockDim.x; }

int main() {
  int *values = sequence(192, 190);
  divide<<<2, 96>>>(values);
  show("divided", values, 192);
}

// The divisor is a constant on the host, so the kernel needs no reciprocal.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

// applied: constants in divide
// sass-lacks: divide: MUFU.RCP
__global__ void divide(int *values, int divisor) { values[thread_index()] /= divisor; }

int main() {
  int *values = sequence(8, 95);
  divide<<<2, 4>>>(values, 7);
  show("divided", values, 8);
}

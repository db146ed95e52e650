// The kernel is defined in one file and launched from another.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

__global__ void accumulate(int *sums, const int *values, int n);

int main() {
  int *sums = sequence(8);
  accumulate<<<2, 4>>>(sums, sequence(20), opaque(20));
  show("sums", sums, 8);
}

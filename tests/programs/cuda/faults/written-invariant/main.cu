// `__ldg` is an invariant load, and another thread writes what it reads.
#include "../../helpers.h"

__global__ void shift(int *out, const int *in) { out[threadIdx.x + 1] = __ldg(in + threadIdx.x); }

int main() {
  int *a = sequence(3);
  shift<<<1, 2>>>(a, a);
}

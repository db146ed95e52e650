// Inlining turns these `__restrict__` parameters into alias scopes, and both reach the same element.
#include "../../helpers.h"

__device__ void add(int *__restrict__ out, const int *__restrict__ in) { out[0] = in[0] + in[1]; }
__global__ void call_add(int *out, const int *in) { add(out, in); }

int main() {
  int *a = sequence(2);
  call_add<<<1, 1>>>(a + 1, a);
}

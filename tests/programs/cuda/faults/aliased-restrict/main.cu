// Two `__restrict__` parameters reach the same element.
#include "../../helpers.h"

__global__ void add(int *__restrict__ out, const int *__restrict__ in) { out[0] = in[0] + in[1]; }

int main() {
  int *a = sequence(2);
  add<<<1, 1>>>(a + 1, a);
}

// An int4 must be aligned to 16 bytes.
#include "../../helpers.h"

__global__ void first_lane(int *out, const int4 *in) { *out = in->x; }

int main() {
  int *a = sequence(8);
  first_lane<<<1, 1>>>(a, (int4 *)(a + 1));
}

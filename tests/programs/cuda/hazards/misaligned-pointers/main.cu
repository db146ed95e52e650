// Catches assuming an allocation's alignment for a pointer into it. These copies would become vector instructions.
// targets: cuda hip
#include "../../helpers.h"

__global__ void copy_fours(int *out, const int *in) {
  int start = 4 * thread_index();
  for (int j = 0; j < 4; j++) out[start + j] = in[start + j];
}

int main() {
  int *out = sequence(40), *in = sequence(40, 100);
  for (int offset = 0; offset < opaque(4); offset++) {
    copy_fours<<<1, 8>>>(out, in + offset);
    show("input offset", out, 40);
    copy_fours<<<1, 8>>>(out + offset, in);
    show("output offset", out, 40);
  }
}

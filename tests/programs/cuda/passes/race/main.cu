// A kernel with a variant is launched often enough for a race. tests/cases/gpu/race.rs scripts its times.
// targets: cuda hip
// options: --disable=reblock,coarsen
// applied: division in advance
// runs: *advance*_hetlink*
#include "../../helpers.h"

__global__ void advance(int *values, int modulus) {
  int index = thread_index();
  values[index] = (values[index] * 3 + 1) % modulus;
}

int main() {
  int *values = sequence(4);
  for (int done = 1; done <= 1000; done++) {
    advance<<<opaque(1), opaque(4)>>>(values, opaque(1009));
    if (done % 5 == 0) CHECK(cudaDeviceSynchronize());
  }
  show("advanced", values, 4);
}

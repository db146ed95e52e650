// Two buffers trade roles at every step. They fill whole granules, so each starts where the other may end.
// targets: cuda hip
#include "../../helpers.h"

// applied: noalias in smooth
// runs: smooth*_hetlink
// no-store-in-loop: smooth
__global__ void smooth(unsigned *next, const unsigned *previous, int width) {
  int i = thread_index();
  next[i] = 0;
  for (int j = 0; j < width; j++) next[i] += previous[(i + j) % 128];
}

int main() {
  unsigned *next = sequence<unsigned>(128), *previous = sequence<unsigned>(128);
  for (int step = 0; step < opaque(5); step++) {
    smooth<<<2, 64>>>(next, previous, opaque(3));
    unsigned *newest = next;
    next = previous;
    previous = newest;
  }
  show("smoothed", previous, 128);
}

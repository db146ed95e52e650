// The divisor is known only at run time. It is 7 in the profiled run, and then once 9.
// targets: cuda cuda-rdc hip
// training: only-sevens
#include "../../helpers.h"

// applied: profile in divide: argument 2 is 7 in 100% of the recorded launches
// runs: divide*_hetlink
__global__ void divide(int *values, int divisor) { values[thread_index()] /= divisor; }

int main(int argc, char **) {
  for (int round = 0; round < 3; round++) {
    int *values = sequence(8, 95);
    divide<<<2, 4>>>(values, opaque(argc == 1 && round == 1 ? 9 : 7));
    show("divided", values, 8);
  }
}

#include "kernel.h"

void run_other(int *a, int *b) {
  accumulate<<<1, 1>>>(a, b, 5, 3);
  show("other", a, 8);
  accumulate<<<1, 1>>>(b + 1, b, 5, 3);
  show("other, aliased", b, 8);
}

// A launch whose data stays on the device still runs its specialised kernel.
// applied: transfers
// applied: constants
// runs: _hetlink
#include <stdio.h>
#include <stdlib.h>

static void smooth(const int *in, int *out, int count, int width) {
#pragma omp target teams distribute parallel for map(to : in[0 : count + width]) map(out[0 : count + width])
  for (int i = 0; i < count; i++) {
    out[i] = 0;
    for (int j = 0; j < width; j++)
      out[i] += in[i + j] / width;
  }
}

int main(void) {
  int *first = calloc(205, sizeof(int)), *second = calloc(205, sizeof(int));
  first[100] = 1000000;
  for (int step = 0; step < 3; step++) {
    smooth(first, second, 200, 5);
    smooth(second, first, 200, 5);
  }
  printf("%d %d\n", first[88], second[90]);
}

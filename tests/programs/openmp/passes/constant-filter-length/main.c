// The filter's length is a constant in main and a parameter of the kernel.
#include <stdio.h>

// runs: fir
// applied: constants in fir
__attribute__((noinline)) static void fir(int *out, const int *in, const int *taps, int n, int length) {
#pragma omp target teams distribute parallel for map(from: out[0:n]) map(to: in[0:n + length], taps[0:length])
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (int k = 0; k < length; k++) sum += in[i + k] * taps[k];
    out[i] = sum;
  }
}

int main(void) {
  int in[12], out[8], taps[4] = {1, -2, 3, 5};
  for (int i = 0; i < 12; i++) in[i] = i * i;
  fir(out, in, taps, 8, 4);
  for (int i = 0; i < 8; i++) printf("%d\n", out[i]);
  return 0;
}

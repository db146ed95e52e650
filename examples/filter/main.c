#include <stdio.h>

void filter(float *output, const float *input, int count, int taps);

int main(int argc, char **argv) {
  float input[103], output[100];
  for (int i = 0; i < 103; i++)
    input[i] = i * argc;
  filter(output, input, 100, 3);
  printf("%g %g\n", output[0], output[99]);
}

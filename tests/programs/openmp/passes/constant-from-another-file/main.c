// The divisor is a constant in one file, and the kernel is in another.
#include <stdio.h>

void divide(int *values, int n, int divisor);

int main(void) {
  int values[4] = {20, 50, 99, -30};
  divide(values, 4, 7);
  for (int i = 0; i < 4; i++) printf("%d\n", values[i]);
  return 0;
}

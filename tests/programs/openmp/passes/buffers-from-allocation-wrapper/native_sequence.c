#include <stdlib.h>

int *sequence(int count) {
  int *values = malloc(count * sizeof *values);
  for (int i = 0; i < count; i++) values[i] = i + 1;
  return values;
}

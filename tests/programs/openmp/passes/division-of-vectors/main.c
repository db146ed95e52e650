// Every lane of a vector is divided by the same run-time value.
// flags: -g
// applied: division in reduce
#include <stdio.h>

typedef int Four __attribute__((vector_size(16)));

static void reduce(Four *groups, int count, int modulus) {
#pragma omp target teams distribute parallel for map(tofrom : groups[0 : count])
  for (int i = 0; i < count; i++) groups[i] = groups[i] % modulus + groups[i] / modulus;
}

int main(void) {
  Four groups[2] = {{-2147483647 - 1, -98, -97, -1}, {0, 96, 97, 2147483647}};
  volatile int count = 2, modulus = -97;
  reduce(groups, count, modulus);
  for (int i = 0; i < 2; i++) printf("%d %d %d %d\n", groups[i][0], groups[i][1], groups[i][2], groups[i][3]);
}

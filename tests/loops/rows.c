#include "compare.h"

KERNEL(collapsed) {
#pragma omp target teams distribute parallel for collapse(3) MAPS
  for (int z = 0; z < c; z++)
    for (int y = -2; y < a; y++)
      for (int x = 3; x < b; x++)
        out[(z * (a + 2) + y + 2) * b + x] = in[x] * y + z;
}

KERNEL(periodic) {
#pragma omp target teams distribute parallel for collapse(2) MAPS
  for (int y = 0; y < a; y++)
    for (int x = 0; x < b; x++)
      out[y * b + x] = in[y * b + (x + 1) % b] - in[(y + a - 1) % a * b + (x + b - 1) % b];
}

KERNEL(borders) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < a * b; i++) {
    int y = i / b, x = i % b;
    out[i] = x > 0 && x < b - 1 && y != c ? in[i - 1] + in[i + 1] : (unsigned)(x - c) < 3u;
  }
}

KERNEL(negative) {
  int divisor = c == 0 ? -b - 1 : b + 1;
#pragma omp target teams distribute parallel for MAPS
  for (int i = -40 * a; i < 40 * a; i++)
    out[i + 4000] = i / divisor * 1000 + i % divisor;
}

// The divisor may be zero, since the division is then not reached.
KERNEL(unreached) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < 30 * a; i++) {
    int divisor = i / (b + 8) - 2;
    out[i] = divisor ? i % divisor : -1;
  }
}

KERNEL(wrapping) {
  unsigned start = (c % 2 ? UINT_MAX : INT_MAX) - 5u * a, divisor = b + 1;
#pragma omp target teams distribute parallel for MAPS
  for (unsigned i = 0; i < 10u * a; i++)
    out[i] = (start + i) % divisor + (int)(start + i) % (int)divisor * 128 + (start + i) / divisor % 4 * 0.25f;
}

KERNEL(wide) {
  uint64_t start = -(uint64_t)a, divisor = b + 1;
#pragma omp target teams distribute parallel for MAPS
  for (uint64_t i = 0; i < 300; i++)
    out[i] = (start + i) % divisor + (start + i) / divisor % 16 * 128;
}

KERNEL(powers_of_two) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = -a; i < 9 * b; i++)
    out[i + a] = (i >> 5) * 1000 + (i & 63) + (i & -128) * 0.5f + ((unsigned)i >> 6 & 1) + (i & 0x15f);
}

KERNEL(reduced) {
  int sum = 0, last = -1;
#pragma omp target teams distribute parallel for collapse(2) reduction(+ : sum) lastprivate(last) map(last) MAPS
  for (int y = 0; y <= a; y++)
    for (int x = 0; x <= b; x++)
      sum += last = x * 3 - y;
  out[0] = sum, out[1] = last;
}

int main(void) {
  COMPARE(collapsed), COMPARE(periodic), COMPARE(borders), COMPARE(negative);
  COMPARE(unreached), COMPARE(wrapping), COMPARE(wide), COMPARE(powers_of_two), COMPARE(reduced);
  puts("all agree");
}

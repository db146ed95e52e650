// The inner loop runs for several work items at once, and then its divisions become multiplications of vectors.
// applied: lanes in reverse_digits
// applied: division in reverse_digits
#include <stdio.h>

enum { ITEMS = 77 };

static void reverse_digits(int *values, int count, int digits, int radix) {
#pragma omp target teams distribute parallel for map(tofrom : values[0 : count])
  for (int i = 0; i < count; i++) {
    int rest = values[i], reversed = 0;
    for (int digit = 0; digit < digits; digit++) reversed = reversed * radix + rest % radix, rest /= radix;
    values[i] = reversed;
  }
}

int main(void) {
  // With no digits, nothing is divided by the radix of 0.
  static volatile int count = ITEMS, digits[] = {6, 5, 3, 0}, radices[] = {7, -10, 1, 0};
  for (int round = 0; round < 4; round++) {
    int values[ITEMS];
    unsigned checksum = 0;
    for (int i = 0; i < ITEMS; i++) values[i] = 2654435761u * i;
    reverse_digits(values, count, digits[round], radices[round]);
    for (int i = 0; i < ITEMS; i++) checksum = checksum * 31 + values[i];
    printf("%d %08x\n", values[1], checksum);
  }
}

// Computes the Luhn check digit of many account numbers. The radix and the number of digits are host constants.
// Arguments: ACCOUNTS REPEATS
#include "workload.h"

static void luhn(const uint32_t *numbers, uint8_t *check_digits, int count, uint32_t radix, int digits) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) {
    uint32_t rest = numbers[i], sum = 0;
    for (int place = 0; place < digits; place++) {
      uint32_t addend = (rest % radix) * (place % 2 == 0 ? 2 : 1);
      sum += addend >= radix ? addend - radix + 1 : addend;
      rest /= radix;
    }
    check_digits[i] = (radix - sum % radix) % radix;
  }
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  uint32_t *numbers = malloc(count * sizeof *numbers);
  uint8_t *check_digits = malloc(count);
  for (int i = 0; i < count; i++)
    numbers[i] = next_random() % 1000000000;

#pragma omp target data map(to : numbers[0 : count]) map(from : check_digits[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    luhn(numbers, check_digits, count, 10, 9);

  print_checksum(check_digits, count);
}

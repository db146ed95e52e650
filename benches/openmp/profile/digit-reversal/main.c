// Builds the reordering table of a fast Fourier transform, whose radix and depth are read from the command line.
// Arguments: RADIX DIGITS REPEATS
#include "workload.h"

struct plan {
  uint32_t radix, digits, length;
  uint32_t *order;
};

static void reverse_digits(struct plan *plan) {
  uint32_t radix = plan->radix, digits = plan->digits, length = plan->length, *order = plan->order;
#pragma omp target teams distribute parallel for map(from : order[0 : length])
  for (uint32_t i = 0; i < length; i++) {
    uint32_t rest = i, reversed = 0;
    for (uint32_t digit = 0; digit < digits; digit++) {
      reversed = reversed * radix + rest % radix;
      rest /= radix;
    }
    order[i] = reversed;
  }
}

int main(int argc, char **argv) {
  struct plan plan = {.radix = integer_argument(argc, argv, 1), .digits = integer_argument(argc, argv, 2), .length = 1};
  int repeats = integer_argument(argc, argv, 3);

  for (uint32_t digit = 0; digit < plan.digits; digit++)
    plan.length *= plan.radix;
  plan.order = malloc(plan.length * sizeof(uint32_t));
  for (int repeat = 0; repeat < repeats; repeat++)
    reverse_digits(&plan);

  print_checksum(plan.order, plan.length * sizeof(uint32_t));
}

// Smoke on the wind. The kernels are methods in another file, and map the arrays that their objects own.
// Arguments: SIDE STEPS
#include <utility>

#include "by_hand.h"
#include "field.h"
#include "workload.h"

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  Field first(side), second(side), wind(side);
  int count = wind.count;
  fill_random(first.values, count);
  fill_random(second.values, count);
  fill_random(wind.values, count);

  Field *smoke = &first, *next = &second;
  [[maybe_unused]] float *one = first.values, *other = second.values, *speed = wind.values;
  BY_HAND(omp target enter data map(to : one[0 : count], other[0 : count], speed[0 : count]))
  for (int step = 0; step < steps; step++) {
    next->advect(*smoke, wind);
    next->decay(0.001f);
    std::swap(smoke, next);
  }
  float *result = smoke->values;
  BY_HAND(omp target update from(result[0 : count]))

  print_checksum(result, count * sizeof(float));
}

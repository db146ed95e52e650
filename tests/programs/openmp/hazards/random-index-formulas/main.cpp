// Random 64-bit index formulas, against the host's. Each runs both with extents that fit and with ones that do not.
// applied: narrowing in count_wrong
// applied: division in count_wrong
#include <cstdio>

#include "../../../formulas.h"

constexpr int FORMULAS = 16, MAX_COUNT = 21;

template <int NUMBER> int count_wrong() {
  int wrong = 0;
  for (int round = 0; round < 100; round++) {
    uint64_t start = random_extent(), a = random_extent(), b = random_extent(), c = random_extent();
    uint64_t count = next_random() % (MAX_COUNT + 1), results[MAX_COUNT];
#pragma omp target teams distribute parallel for map(from : results)
    for (uint64_t i = 0; i < count; i++) results[i] = formula_number<NUMBER>(start + i, a, b, c);
    for (uint64_t i = 0; i < count; i++) wrong += results[i] != formula_number<NUMBER>(start + i, a, b, c);
  }
  if constexpr (NUMBER + 1 < FORMULAS) wrong += count_wrong<NUMBER + 1>();
  return wrong;
}

int main() { std::printf("%d wrong\n", count_wrong<0>()); }

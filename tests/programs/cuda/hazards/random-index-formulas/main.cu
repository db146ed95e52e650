// Random 64-bit index formulas, against the host's. Each runs both with extents that fit and with ones that do not.
// targets: cuda hip
#include "../../../formulas.h"
#include "../../helpers.h"

constexpr int FORMULAS = 24, THREADS = 6;

// applied: narrowing in evaluate
// applied: division in evaluate
template <int NUMBER> __global__ void evaluate(uint64_t *results, uint64_t start, uint64_t a, uint64_t b, uint64_t c) {
  results[thread_index()] = formula_number<NUMBER>(start + thread_index(), a, b, c);
}

template <int NUMBER> int count_wrong(uint64_t *device) {
  int wrong = 0;
  for (int round = 0; round < 100; round++) {
    uint64_t start = random_extent(), a = random_extent(), b = random_extent(), c = random_extent(), results[THREADS];
    evaluate<NUMBER><<<2, THREADS / 2>>>(device, start, a, b, c);
    CHECK(cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost));
    for (int i = 0; i < THREADS; i++) wrong += results[i] != formula_number<NUMBER>(start + i, a, b, c);
  }
  if constexpr (NUMBER + 1 < FORMULAS) wrong += count_wrong<NUMBER + 1>(device);
  return wrong;
}

int main() { printf("%d wrong\n", count_wrong<0>(sequence<uint64_t>(THREADS))); }

// Every width and sign of division, against the host's. The host prepares a reciprocal even for a divisor of 0.
// targets: cuda hip
#include "../../../edges.h"
#include "../../helpers.h"

constexpr int COUNT = 32;

// applied: division in divide<int>
// applied: division in divide<unsigned int>
// applied: division in divide<long>
// applied: division in divide<unsigned long>
// sass-lacks: divide: MUFU.RCP
// sass-lacks: divide: CALL
template <typename T> __global__ void divide(T *values, T divisor) {
  T value = values[thread_index()];
  if (can_divide(value, divisor)) values[thread_index()] = value / divisor, values[COUNT + thread_index()] = value % divisor;
}

template <typename T> void check(const char *name) {
  T *device = sequence<T>(2 * COUNT), values[COUNT], results[2 * COUNT];
  int wrong = 0;
  for (int round = 0; round < 120; round++) {
    T divisor = edge_value<T>(round);
    for (int i = 0; i < COUNT; i++) values[i] = dividend_for(divisor, i, COUNT);
    CHECK(cudaMemcpy(device, values, sizeof values, cudaMemcpyHostToDevice));
    divide<<<2, COUNT / 2>>>(device, divisor);
    CHECK(cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost));
    for (int i = 0; i < COUNT; i++)
      if (can_divide(values[i], divisor))
        wrong += results[i] != values[i] / divisor || results[COUNT + i] != values[i] % divisor;
  }
  printf("%s: %d wrong\n", name, wrong);
}

int main() { check<int>("int"), check<unsigned>("unsigned"), check<long>("long"), check<unsigned long>("unsigned long"); }

// The buffers belong to vectors that are passed by reference.
#include <cstdio>
#include <vector>

static volatile int size = 20;

// applied: noalias in accumulate
// runs: accumulate*_hetlink
__attribute__((noinline)) static void accumulate(std::vector<int> &result, const std::vector<int> &input) {
  int *sums = result.data(), n = input.size();
  const int *values = input.data();
#pragma omp target teams distribute parallel for map(tofrom: sums[0:n]) map(to: values[0:n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) sums[i] += values[j];
}

int main() {
  std::vector<int> sums(size, 1), values(size, 3);
  accumulate(sums, values);
  std::printf("%d %d\n", sums.front(), sums.back());
}

// Launches with numbers that come from a replaced `operator new`, and from a function that differs from its inline body.
#include <cstdio>

#define TEN(x) x, x, x, x, x, x, x, x, x, x

// This is too long to be inlined.
extern "C" inline __attribute__((gnu_inline)) int rounds() {
  TEN(TEN(fflush(stdout)));
  return 5;
}

template <int> __attribute__((noinline)) static int count(int rounds, int step) {
  int total = 0;
#pragma omp target map(tofrom: total)
  for (int i = 0; i < rounds; i++) total += 100 / (step + i);
  return total;
}

int main(int argc, char **) {
  int *stored = static_cast<int *>(operator new(sizeof(int)));
  if (argc > 5) *stored = 5;
  printf("%d %d\n", count<0>(*stored, argc), count<1>(rounds(), argc));
  operator delete(stored);
}

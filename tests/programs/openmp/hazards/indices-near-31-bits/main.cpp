// 64-bit divisions whose operands are sometimes just within 31 bits, sometimes just over, and sometimes negative.
// applied: narrowing in scatter<long>
// applied: narrowing in scatter<unsigned long>
#include <cstdio>

#include "../../../edges.h"

template <typename T> T place(T i, T step, T start, T back, T size) {
  return (i * step + start - back) % size + (i * step + start) / size;
}

template <typename T> T place_forwards(T i, T step, T start, T size) { return (i * step + start) % size; }

template <typename T> __attribute__((noinline)) int scatter(T count, T step, T start, T back, T size) {
  T places[40];
#pragma omp target teams distribute parallel for map(from : places)
  for (T i = 0; i < count; i++) places[i] = place(i, step, start, back, size) ^ place_forwards(i, back, step, size);

  int wrong = 0;
  for (T i = 0; i < count; i++)
    wrong += places[i] != (place(i, step, start, back, size) ^ place_forwards(i, back, step, size));
  return wrong;
}

// Mostly small, often close to 2^31 or 2^32, and now and then negative.
static long extent() {
  long near = (1l << (24 + next_random() % 10)) + next_random() % 5 - 2;
  return next_random() % 3 ? next_random() % 1000 : next_random() % 8 ? near : -near;
}

template <typename T> void check(const char *name) {
  int wrong = 0;
  for (int round = 0; round < 500; round++)
    wrong += scatter<T>(next_random() % 41, extent(), extent(), extent(), extent() | 1);
  std::printf("%s: %d wrong\n", name, wrong);
}

int main() { check<long>("long"), check<unsigned long>("unsigned long"); }

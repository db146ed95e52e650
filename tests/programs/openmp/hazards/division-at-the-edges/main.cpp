// Every width and sign of division, against the host's. The reciprocal is prepared even for a divisor of 0.
// applied: division in divide<int>
// applied: division in divide<unsigned int>
// applied: division in divide<long>
// applied: division in divide<unsigned long>
// applied: division in divide<unsigned char>
#include <cstdio>

#include "../../../edges.h"

constexpr int COUNT = 67;

template <typename T> __attribute__((noinline)) int divide(T divisor, int count) {
  T values[COUNT], quotients[COUNT], remainders[COUNT];
  for (int i = 0; i < count; i++) values[i] = dividend_for(divisor, i, COUNT);

#pragma omp target teams distribute parallel for map(to : values) map(from : quotients, remainders)
  for (int i = 0; i < count; i++)
    if (can_divide(values[i], divisor)) quotients[i] = values[i] / divisor, remainders[i] = values[i] % divisor;

  int wrong = 0;
  for (int i = 0; i < count; i++)
    if (can_divide(values[i], divisor))
      wrong += quotients[i] != T(values[i] / divisor) || remainders[i] != T(values[i] % divisor);
  return wrong;
}

template <typename T> void check(const char *name) {
  int wrong = 0;
  for (int round = 0; round < 200; round++) wrong += divide(edge_value<T>(round), round % 50 == 49 ? 0 : COUNT);
  std::printf("%s: %d wrong\n", name, wrong);
}

int main() {
  check<int>("int"), check<unsigned>("unsigned"), check<long>("long"), check<unsigned long>("unsigned long");
  check<unsigned char>("unsigned char");
}

// Seeded random integers that favour the edges, for the cases that compare a kernel with the host over many values.
#pragma once

#include <stdint.h>

static uint64_t next_random() {
  static volatile uint64_t state = 0x9e3779b97f4a7c15;
  uint64_t next = state;
  next ^= next << 13, next ^= next >> 7, next ^= next << 17;
  return state = next;
}

// The first few are 0, 1, -1, 2, -2, the minimum and the maximum. The rest are near a power of two, or of any length.
template <typename T> T edge_value(int index) {
  const int bits = 8 * sizeof(T);
  const uint64_t top = uint64_t{1} << (bits - 1), fixed[] = {0, 1, ~uint64_t{0}, 2, ~uint64_t{1}, top, top - 1, top + 1};
  uint64_t power = uint64_t{1} << next_random() % bits;
  uint64_t value = index % 2 ? power + next_random() % 3 - 1 : next_random() & (2 * power - 1);
  return static_cast<T>(index < 8 ? fixed[index] : next_random() % 3 ? value : -value);
}

// Whether C++ defines the quotient.
template <typename T> constexpr bool can_divide(T dividend, T divisor) {
  const T minimum = static_cast<T>(uint64_t{1} << (8 * sizeof(T) - 1));
  return divisor != 0 && !(T(-1) < 0 && dividend == minimum && divisor == T(-1));
}

// Half are edges of the type, and half are next to a multiple of the divisor.
template <typename T> T dividend_for(T divisor, int index, int count) {
  T value = edge_value<T>(index);
  if (index < count / 2 || !can_divide(value, divisor)) return value;
  return static_cast<T>(static_cast<uint64_t>(value - value % divisor) + next_random() % 3 - 1);
}

// Seeded random index formulas, made at compile time, and inputs for them that straddle 31 and 32 bits.
// The arithmetic wraps and no divisor is 0 or -1, so every formula is defined for every input.
#pragma once

#include "edges.h"

constexpr uint64_t reseeded(uint64_t seed, int branch) {
  seed = (seed + branch) * 0x9e3779b97f4a7c15;
  return seed ^ seed >> 29;
}

// The left operand always depends on the index, so that the host cannot work a formula out whole.
template <uint64_t SEED, int DEPTH, bool NEEDS_INDEX = true>
__attribute__((always_inline)) constexpr uint64_t formula(uint64_t i, uint64_t a, uint64_t b, uint64_t c) {
  if constexpr (DEPTH == 0) {
    constexpr int leaf = NEEDS_INDEX ? 0 : SEED % 6;
    return leaf == 0 ? i : leaf == 1 ? a : leaf == 2 ? b : leaf == 3 ? c : leaf == 4 ? SEED % 100 : -(SEED % 9);
  } else {
    uint64_t x = formula<reseeded(SEED, 1), DEPTH - 1>(i, a, b, c);
    uint64_t y = formula<reseeded(SEED, 2), (DEPTH - 1) / 2, false>(i, a, b, c);
    int64_t signed_x = x, signed_y = y;
    switch (SEED % 16) {
    case 0: return x - y;
    case 1: return x / a;
    case 2: return x % b;
    case 3: return signed_x / int64_t(c);
    case 4: return signed_x % int64_t(a);
    case 5: return x << SEED % 5;
    case 6: return x >> SEED % 7;
    case 7: return x < y ? x : y;
    case 8: return signed_x < signed_y ? y : x + 1;
    case 9: return int32_t(x) + y;
    case 10: return uint32_t(x) + y;
    case 11: return x & y;
    case 12:
    case 13: return x * y;
    default: return x + y;
    }
  }
}

template <int NUMBER> constexpr uint64_t formula_number(uint64_t i, uint64_t a, uint64_t b, uint64_t c) {
  uint64_t index = formula<reseeded(NUMBER, 7), 4>(i, a, b, c);
  return NUMBER % 2 ? index / b : int64_t(index) % int64_t(c);
}

// Mostly small, often next to a power of two, and now and then negative.
static uint64_t random_extent() {
  uint64_t near = (uint64_t{1} << (8 + next_random() % 26)) + next_random() % 5 - 2;
  return next_random() % 3 ? 1 + next_random() % 50 : next_random() % 8 ? near : -near;
}

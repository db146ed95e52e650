// Works out a sketch's steps for one warp of a launch.

#pragma once
#include "../environment.h"
#include "../race.h"
#include "sketch.h"
#include <string.h>

enum { LANES = 32, DIMENSIONS = 8 };

struct warp {
  const struct launch *launch;
  const struct formula_step *steps;
  // A row for each step. One that does not vary fills only its first lane.
  int64_t (*results)[LANES];
  uint32_t first_thread;
  // How far along each dimension the sample is, in 65,536ths.
  uint16_t place[DIMENSIONS];
  // A guess is from 1 to this, which is a power of two.
  uint32_t greatest_guess;
  bool has_guessed;
};

static inline int64_t result_of(const struct warp *warp, uint32_t step, uint32_t lane) {
  return warp->results[step][warp->steps[step].varies ? lane : 0];
}

static inline uint64_t scrambled(uint64_t number) { return number * 0x9e3779b97f4a7c15u; }

// Integers of less than 32 bits are taken to be unsigned.
static int64_t argument(const struct launch *launch, int64_t parameter, int64_t offset, int64_t bytes) {
  int64_t number = 0;
  if (launch->arguments && launch->arguments[parameter])
    memcpy(&number, (const char *)launch->arguments[parameter] + offset, bytes);
  return bytes == 4 ? (int32_t)number : number;
}

static inline uint64_t operate(struct warp *warp, struct formula_step step, uint32_t lane, int64_t a, int64_t b,
                               int64_t c) {
  switch (step.operator) {
  case ADD_PRODUCT:
    return a + (uint64_t)b * c;
  case DIVIDE:
    return b == -1 ? -(uint64_t)a : b ? (uint64_t)(a / b) : 0;
  case REMAINDER:
    return b && b != -1 ? a % b : 0;
  case SHIFT_LEFT:
    return (uint64_t)a << (b & 63);
  case SHIFT_RIGHT:
    return a >> (b & 63);
  case AND:
    return a & b;
  case OR:
    return a | b;
  case XOR:
    return a ^ b;
  case EQUAL:
    return a == b;
  case LESS:
    return a < b;
  case BELOW:
    return (uint64_t)a < (uint64_t)b;
  case SELECT:
    return a ? b : c;
  case LOGARITHM:
    return a > 1 ? 64 - __builtin_clzll(a - 1) : 0;
  case ARGUMENT:
    return argument(warp->launch, a, b, c);
  case SHAPE:
    return warp->launch->shape[a];
  case THREAD:
    return warp->first_thread + lane;
  case SAMPLE:
    return (uint64_t)a * warp->place[b % DIMENSIONS] >> 16;
  case GREATEST:
    for (uint32_t other = 1; other < LANES; other++)
      b = result_of(warp, step.operands[0], other), a = b > a ? b : a;
    return a;
  case GUESS:
    warp->has_guessed = true;
    return 1 + (scrambled(scrambled(a) >> 32) >> 40 & (warp->greatest_guess - 1));
  default:
    __builtin_unreachable();
  }
}

// Works out the first `count` steps.
COLD static void work_out(struct warp *warp, uint32_t count) {
  for (uint32_t index = 0; index < count; index++) {
    struct formula_step step = warp->steps[index];
    const uint16_t *operands = step.operands;
    if (step.operator == CONSTANT) {
      warp->results[index][0] = (int16_t)operands[2] * (INT64_C(1) << 32) + ((int64_t)operands[1] << 16) + operands[0];
      continue;
    }
    for (uint32_t lane = 0; lane < (step.varies ? LANES : 1); lane++)
      warp->results[index][lane] = operate(warp, step, lane, result_of(warp, operands[0], lane),
                                           result_of(warp, operands[1], lane), result_of(warp, operands[2], lane));
  }
}

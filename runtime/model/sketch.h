// What the static model knows of one variant of a GPU kernel. `src/analysis/sketch/` writes it.

#pragma once
#include <stdint.h>

// The header is followed by the stretches, then the accesses, and then the steps.
struct sketch {
  uint32_t stretch_count, access_count, step_count;
  uint32_t registers, shared_bytes;
  // The steps that give the variant's number of blocks, and the threads of each. They need no later one.
  uint16_t blocks, threads;
};

// Code that a warp runs as a whole, with no barrier before its end.
struct stretch {
  // For one run: issue slots but for memory's, the cycles of the longest chain if no cache is missed, and how many
  // rounds of global loads are waited for.
  float instructions, chain, waits;
  // The steps that say how often a warp runs it, and in which lanes.
  uint16_t frequency, mask;
  // Its accesses follow those of the stretch before.
  uint16_t access_count;
  uint16_t ends_in_barrier;
};

enum access_kind : uint8_t { LOAD, STORE, ATOMIC };

// Some requests whose lanes lie alike.
struct access {
  // The steps that give the first one's address, how far a turn of the innermost loop and of the next one moves that,
  // and how many turns the innermost has.
  uint16_t address, stride, outer_stride, turns;
  // How many there are, and how many of them are not for the sectors of an earlier one.
  uint16_t requests, fresh;
  enum access_kind kind;
  bool is_shared;
  uint8_t bytes, buffer;
};

// The operands are a, b and c. Every number has 64 bits, and nothing is undefined.
enum operator : uint8_t {
  CONSTANT,    // The operands are its 48 bits, from the lowest on, and not steps.
  ADD_PRODUCT, // a + b * c
  DIVIDE,
  REMAINDER,
  SHIFT_LEFT,
  SHIFT_RIGHT,
  AND,
  OR,
  XOR,
  EQUAL,
  LESS,
  BELOW, // As LESS, but unsigned.
  SELECT,
  LOGARITHM, // To base 2, rounded up.
  ARGUMENT,  // The c bytes at offset b of the launch's argument a.
  SHAPE,     // Size a of the original launch: three of the grid, and then three of the block.
  THREAD,    // The thread's number in its block.
  SAMPLE,    // A number below a, as this sample has it in dimension b. These stand for blocks and turns of loops.
  GREATEST,  // The greatest a among the lanes.
  GUESS,     // A stand-in for what the kernel reads from memory, or works out in floating point. a is its seed.
};

// One operation, on the results of earlier steps.
struct formula_step {
  enum operator operator;
  // Whether lanes may differ in it.
  bool varies;
  uint16_t operands[3];
};

static inline const struct stretch *stretches_of(const struct sketch *sketch) { return (const void *)(sketch + 1); }

static inline const struct access *accesses_of(const struct sketch *sketch) {
  return (const void *)(stretches_of(sketch) + sketch->stretch_count);
}

static inline const struct formula_step *steps_of(const struct sketch *sketch) {
  return (const void *)(accesses_of(sketch) + sketch->access_count);
}

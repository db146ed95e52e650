// What each PTX instruction becomes in an H100's machine code, roughly.
#pragma once

#include "../device/program.h"

namespace mock::inline counting {

// The part of a multiprocessor that runs an instruction.
enum class Unit : uint8_t {
  other,
  multiplier,  // Arithmetic on `float` and `half`, and integer multiplication.
  integer,     // Also comparisons, selections and minima, of any type.
  double_precision,
  special,  // Approximate functions, conversions and bit counts.
};
constexpr unsigned unit_count = 5;

// For how many cycles an instruction holds its unit in one scheduler's quarter of a multiprocessor.
constexpr std::array<double, unit_count> cycles_on_unit = {0, 1, 2, 2, 8};

enum class Role : uint8_t {
  computes,
  exchanges,  // Between lanes, which takes a wavefront.
  loads,
  stores,
  updates,  // Atomically.
  starts_copy,
  commits_copies,
  awaits_copies,
  skips,  // Branches over so little that `ptxas` uses a predicate.
  branches,
  awaits_barrier,
};

struct Cost {
  Role role = Role::computes;
  Unit unit = Unit::other;
  uint8_t instructions = 0;   // In the machine code.
  uint8_t on_unit = 0;        // How many of them run on `unit`.
  uint16_t latency = 0;       // In cycles, apart from any access to memory.
  bool ends_stretch = false;  // Whether `ptxas` moves nothing up past it.
  bool adds_one = false;      // Whether it is an atomic increment, which shared memory does for all lanes at once.
  bool adds_floats = false;   // Whether it is an atomic that `ptxas` may not combine with those of other lanes.

  bool accesses_memory() const { return role >= Role::loads && role <= Role::starts_copy; }
};

// One for each instruction of the function's code.
std::vector<Cost> costs_of(const Function &function);

}  // namespace mock::inline counting

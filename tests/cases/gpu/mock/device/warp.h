// A warp runs one instruction at a time, for all the lanes that have reached it.
#pragma once

#include "program.h"

namespace mock {

class Block;
class RunningGrid;

constexpr unsigned most_lanes = 64;
template <class T> using ForEachLane = std::array<T, most_lanes>;

constexpr Lanes lane_bit(unsigned lane) { return Lanes(1) << lane; }

template <class Visit> [[gnu::always_inline]] inline void for_each_lane(Lanes lanes, Visit visit) {
  for (; lanes; lanes &= lanes - 1) visit(unsigned(std::countr_zero(lanes)));
}

// One call of a function, by the lanes that made it together.
struct Frame {
  Function *function;
  Frame *caller;
  const Instruction *call;
  unsigned depth;
  Lanes lanes;  // Those that have not yet left.
  size_t local_start;
  std::vector<Word> registers;
  std::vector<Lanes> undefined;  // For each register, the lanes that came from uninitialised memory. Often empty.

  size_t local_end() const { return local_start + function->local_bytes; }
};

// Lanes that are at the same place.
struct Path {
  enum State : uint8_t { ready, has_polled, at_barrier, at_collective };

  const Instruction *next;
  Frame *frame;
  Lanes lanes;
  State state = ready;
  Word awaited = 0;  // The number of the barrier, or the collective's mask.
};

// A `cp.async` that has not landed.
struct PendingCopy {
  Word to, from;
  uint32_t size, source_size, lane, group;
  bool is_bulk = false;
  uint32_t serial = -1;  // That of the first `LateArrival` that waits for it.
};

class Warp {
 public:
  enum class Outcome { finished, waiting, polling };

  Warp(Block &block, unsigned index);
  void reset(Lanes lanes);
  // Runs until no lane can go on, or those that can are polling.
  Outcome run();

  Word *operator[](Operand operand) const { return banks[operand.is_constant] + operand.offset; }
  Word *in_frame(Frame &frame, Operand operand) const;
  Lanes where_true(Operand predicate) const;
  unsigned thread(unsigned lane) const { return index * size + lane; }

  // The same as `for_each_lane`, but vectorised. Lanes must not depend on each other.
  template <class Visit> [[gnu::always_inline]] void in_parallel(Lanes lanes, Visit visit) const {
    if (lanes != low_bits(size)) return for_each_lane(lanes, visit);
    for (size_t first = 0; first < size; first += 32) {
#pragma clang loop vectorize(assume_safety)
      for (size_t lane = first; lane < first + 32; lane++) visit(lane);
    }
  }

  // These take `lanes` out of the running path.
  void divert(Lanes lanes, const Instruction *next, Frame *frame, Path::State state = Path::ready, Word awaited = 0);
  void wait(Lanes lanes, Path::State state, Word awaited) { divert(lanes, path.next, path.frame, state, awaited); }
  void exit(Lanes lanes);
  void enter(Function &callee, const Instruction &call, Lanes lanes);
  void leave(Lanes lanes);
  void jump(const Instruction *target, Lanes lanes);

  // Lets a waiting path go on.
  void wake(Path &waiting) {
    waiting.state = Path::ready;
    stop_at = nullptr;
  }

  // Counts an access that a loop might use to wait for another thread. It is idle if it left memory as it was.
  void poll(bool is_idle) {
    polls++;
    idle_polls = is_idle ? idle_polls + 1 : 0;
  }

  char *local_memory(unsigned lane) { return locals.data() + lane * local_stride; }

  // See `undefined.cpp`.
  Lanes undefined(Operand operand) const;
  void set_undefined(Operand operand, Lanes lanes, Lanes undefined);
  [[noreturn]] void reject_undefined(Lanes lanes, const char *use) const;

  Block &block;
  RunningGrid &grid;
  const unsigned index, size;
  Lanes live = 0, carries = 0;
  Path path{};
  std::vector<Path> others;

  // The times by which `races.h` orders accesses.
  ForEachLane<uint32_t> synchronised_at{};
  uint32_t acquired_at = 0, released_at = 0;

  std::vector<PendingCopy> copies;
  ForEachLane<uint32_t> copy_groups{};
  uint32_t arrivals_made = 0;

  bool has_undefined = false;
  ForEachLane<uint32_t> undefined_source{};  // The shared address that each lane last found uninitialised.

 private:
  template <bool is_observed> void run_paths();
  bool choose_path();
  Frame *push_frame(Function &function, const Instruction *call, Lanes lanes);
  void release(Frame *frame, Lanes lanes);
  void follow_undefined(const Instruction &instruction, Lanes lanes);

  std::array<Word *, 2> banks{};
  const Instruction *stop_at = nullptr;  // Where another path may have to take over.
  bool has_started = false;
  unsigned polls = 0, idle_polls = 0;
  std::vector<char> locals;
  size_t local_stride = 0;
};

// Finishes the warp-wide operations that no lane is missing from any longer.
void complete_collectives(Warp &warp);

// Does the work of a function that the module only declares, such as `vprintf`.
void call_library(Warp &warp, const Function &callee, const Call &call, Lanes lanes);

// The inputs of one lane of an instruction.
struct Inputs {
  Word a, b, c, d;
  Type type, source_type;
  uint8_t variant;
};

// The handler of an instruction that computes one result from each lane's own inputs.
template <auto operation> void lanewise(Warp &warp, const Instruction &instruction, Lanes lanes) {
  auto &operands = instruction.operands;
  Word *result = warp[operands[0]];
  const Word *a = warp[operands[1]], *b = warp[operands[2]], *c = warp[operands[3]], *d = warp[operands[4]];
  Type type = instruction.type, source_type = instruction.source_type;
  uint8_t variant = instruction.variant;
  warp.in_parallel(lanes, [&](size_t lane) {
    result[lane] = operation(Inputs{a[lane], b[lane], c[lane], d[lane], type, source_type, variant});
  });
}

}  // namespace mock

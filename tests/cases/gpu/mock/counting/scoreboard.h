// Times one warp as if it had a multiprocessor to itself.
#pragma once

#include <deque>

#include "requests.h"

namespace mock::inline counting {

// A warp issues in order, and waits only when it uses a result. But `ptxas` reorders each stretch of straight-line
// code, so within one an instruction starts as soon as its operands are ready. A load also waits for the stores that it
// may alias, and for a register to land in.
class Scoreboard {
 public:
  void issue(const Warp &warp, const Instruction &instruction, const Cost &cost, Service service);
  // Nothing later starts before this moment.
  void start_stretch(Moment moment);
  void reset();

  Moment issued;  // When the warp has issued all that it has been given.

 private:
  Moment &ready_at(const Warp &warp, Operand operand);
  Moment load(const Warp &warp, const Instruction &instruction, Service service, Moment start);

  Moment stretch_start, last_store;
  unsigned stretch_wavefronts = 0;
  std::vector<std::vector<Moment>> registers;  // For each depth of calls.
  std::deque<Moment> loaded_words;             // When each of the latest arrives.
  std::deque<Moment> copy_groups{1};           // When each lands. The last is not yet committed.
};

}  // namespace mock::inline counting

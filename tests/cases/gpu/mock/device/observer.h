// What the interpreter tells the code in `counting/`.
#pragma once

#include "warp.h"

namespace mock {

// Watches one launch. A block's number is in the block, and several may be running if they poll.
class Observer {
 public:
  virtual ~Observer() = default;
  // The next block to run if only a sample is, or none once the sample is large enough.
  virtual std::optional<uint64_t> next_sampled_block() = 0;
  // Comes before the instruction runs. `lanes` are those that its guard lets through, and may be none.
  virtual void issue(const Warp &warp, const Instruction &instruction, Lanes lanes) = 0;
  virtual void open_barrier(const Block &block, unsigned barrier) = 0;
  virtual void finish_block(const Block &block) = 0;
  virtual void finish_launch() = 0;
};

// Null unless `MOCK_GPU_COUNTS` is set.
std::unique_ptr<Observer> start_counting(RunningGrid &grid);

// Whether launches run only a sample of their blocks. Their results are then wrong, so nothing is checked.
bool is_sampling();

}  // namespace mock

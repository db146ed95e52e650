// Runs a grid's blocks. One runs at a time and to its end, unless it polls: then as many start as a GPU could hold.

#include "grid.h"

#include <algorithm>
#include <cfenv>
#include <cstring>
#include <utility>

namespace mock {
namespace {

// Blocks are shuffled in groups that can all be resident, since libraries let a block wait for those before it.
constexpr unsigned shuffled_blocks = 256;

// Time is virtual. This much passes whenever every resident block has had a turn.
constexpr uint64_t nanoseconds_per_turn = 100'000;
uint64_t latest_nanoseconds = 0;

// The host program's rounding mode, flushing and flags must not reach kernels, nor theirs reach it.
class DefaultArithmetic {
 public:
  DefaultArithmetic() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultArithmetic() { std::fesetenv(&saved); }

 private:
  std::fenv_t saved;
};

}  // namespace

std::unique_ptr<Grid> start_grid(const Launch &launch) { return std::make_unique<RunningGrid>(launch); }

RunningGrid::RunningGrid(const Launch &launch)
    : launch(launch),
      kernel(const_cast<Function &>(*launch.kernel->code)),
      arguments(round_up(kernel.signature_bytes, 16)),
      is_shared_byte(kernel.dynamic_shared_offset + launch.dynamic_shared_bytes),
      shuffler(launch.seed),
      claims(kernel.program->claims),
      nanoseconds(latest_nanoseconds) {
  for (size_t i = 0; i < kernel.parameters.size(); i++) {
    Slot slot = kernel.signature.arguments[i];
    std::memcpy(arguments.data() + slot.offset, launch.arguments[i], slot.size);
  }
  for (unsigned thread = 0; thread < volume_of(launch.block); thread++)
    thread_indices.push_back(position_in(launch.block, thread));
  for (Slot slot : kernel.shared_slots) std::fill_n(is_shared_byte.begin() + slot.offset, slot.size, true);
  std::fill(is_shared_byte.begin() + kernel.dynamic_shared_offset, is_shared_byte.end(), true);
  check_argument_alignment();
  observer = start_counting(*this);
}

void RunningGrid::check_argument_alignment() const {
  for (size_t i = 0; i < kernel.parameters.size(); i++) {
    if (kernel.parameters[i].pointee_alignment == 1) continue;
    Word pointer;
    std::memcpy(&pointer, &arguments[kernel.signature.arguments[i].offset], sizeof pointer);
    if (pointer % kernel.parameters[i].pointee_alignment)
      reject(("a pointer is misaligned\n  in " + std::string(kernel.parameters[i].name)).c_str());
  }
}

Progress RunningGrid::advance() {
  DefaultArithmetic arithmetic;
  memory.forget_regions();
  try {
    bool is_done = run_blocks();
    latest_nanoseconds = std::max(latest_nanoseconds, nanoseconds);
    if (!is_done) return Progress::yielded;
    if (observer) std::exchange(observer, nullptr)->finish_launch();
  } catch (const Fault &caught) {
    fault = caught.error;
    return Progress::faulted;
  }
  for (; !children.empty(); children.pop_front()) {
    Progress progress = children.front()->advance();
    fault = children.front()->error();
    if (progress != Progress::done) return progress;
  }
  return Progress::done;
}

// Says whether all have finished. It gives up only after a round in which none did.
bool RunningGrid::run_blocks() {
  size_t most_resident =
      multiprocessors * std::min<size_t>(blocks_per_multiprocessor, threads_per_multiprocessor / thread_indices.size());
  while (true) {
    bool has_progressed = false;
    auto take_turn = [&](std::unique_ptr<Block> block) {
      bool is_finished = block->run();
      has_progressed |= is_finished;
      if (is_finished && observer) observer->finish_block(*block);
      (is_finished ? spare_blocks : resident).push_back(std::move(block));
    };
    for (auto &block : std::exchange(resident, {})) take_turn(std::move(block));
    while (resident.size() < most_resident) {
      std::optional<uint64_t> number = next_block();
      if (!number) break;
      if (spare_blocks.empty()) spare_blocks.push_back(std::make_unique<Block>(*this));
      std::unique_ptr<Block> block = std::move(spare_blocks.back());
      spare_blocks.pop_back();
      block->reset(*number);
      take_turn(std::move(block));
    }
    if (resident.empty()) return true;
    nanoseconds += nanoseconds_per_turn;
    if (!has_progressed) return false;
  }
}

std::optional<uint64_t> RunningGrid::next_block() {
  if (is_sampling()) return observer ? observer->next_sampled_block() : std::nullopt;
  if (queue.empty()) {
    while (queue.size() < shuffled_blocks && blocks_queued < volume_of(launch.grid)) queue.push_back(blocks_queued++);
    std::ranges::reverse(queue);
    shuffler.shuffle(queue);
  }
  if (queue.empty()) return std::nullopt;
  uint64_t number = queue.back();
  queue.pop_back();
  return number;
}

Word RunningGrid::workspace() {
  if (!workspace_memory) {
    workspace_memory = allocate_on_device(sizeof(Workspace), alignof(Workspace), true);
    uint3 grid = launch.grid, block = launch.block;
    std::array<uint16_t, 3> block_size{uint16_t(block.x), uint16_t(block.y), uint16_t(block.z)};
    new (workspace_memory) Workspace{
        .implicit = {grid, block_size},
        .dispatch = {.block_size = block_size, .thread_count = {grid.x * block.x, grid.y * block.y, grid.z * block.z}},
    };
  }
  return Word(workspace_memory);
}

Frame *RunningGrid::take_frame() {
  if (spare_frames.empty()) return &frames.emplace_back();
  Frame *frame = spare_frames.back();
  spare_frames.pop_back();
  return frame;
}

}  // namespace mock

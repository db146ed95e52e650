// Counts what one launch does, when `MOCK_GPU_COUNTS` asks.

#include <cstdlib>
#include <numbers>
#include <numeric>

#include "scoreboard.h"

namespace mock::inline counting {
namespace {

const char *counts_path() {
  static const char *path = std::getenv("MOCK_GPU_COUNTS");
  return path && *path ? path : nullptr;
}

// How many instructions a sample needs. It is zero if all blocks run.
uint64_t sample_size() {
  static const char *text = std::getenv("MOCK_GPU_SAMPLE");
  static const uint64_t size = text && counts_path() ? std::strtoull(text, nullptr, 10) : 0;
  return size;
}

// Steps of the golden ratio spread evenly over the grid, wherever they stop, and come to each block once.
uint64_t sampling_step(uint64_t blocks) {
  uint64_t step = blocks / std::numbers::phi;
  while (std::gcd(step, blocks) != 1) step++;
  return step;
}

struct TimedWarp {
  Scoreboard scoreboard;
  uint32_t fetched_sectors = 0;
};

// The warps of a block share a multiprocessor, so the time between two barriers is at least that of all their work.
struct TimedBlock {
  std::vector<TimedWarp> warps;
  Moment phase_start;
  double phase_instructions = 0, phase_wavefronts = 0;

  Moment finish_phase(Moment latest) {
    double busy = std::max(phase_instructions / schedulers_per_multiprocessor, phase_wavefronts);
    latest.cycles = std::max(latest.cycles, phase_start.cycles + busy);
    phase_instructions = phase_wavefronts = 0;
    return phase_start = latest;
  }
};

class Counter : public Observer {
 public:
  explicit Counter(RunningGrid &grid)
      : launch(grid.launch),
        requests(grid, counts),
        block_count(volume_of(launch.grid)),
        step(sampling_step(block_count)) {}

  std::optional<uint64_t> next_sampled_block() override {
    if (sampled_blocks == block_count || counts.instructions >= sample_size()) return std::nullopt;
    return __uint128_t(sampled_blocks++) * step % block_count;
  }

  void issue(const Warp &warp, const Instruction &instruction, Lanes lanes) override {
    const Cost &cost = find_cost(*warp.path.frame->function, instruction);
    TimedBlock &block = timed(warp.block);
    TimedWarp &timed_warp = block.warps[warp.index];
    Service service;
    if (lanes && cost.accesses_memory())
      service = requests.serve(warp, instruction, cost, lanes, timed_warp.fetched_sectors);
    if (cost.role == Role::exchanges) counts.shared_wavefronts += service.wavefronts = 1;
    timed_warp.scoreboard.issue(warp, instruction, cost, service);

    counts.instructions += cost.instructions;
    counts.on_unit[size_t(cost.unit)] += cost.on_unit;
    block.phase_instructions += cost.instructions;
    block.phase_wavefronts += service.wavefronts;
  }

  void open_barrier(const Block &block, unsigned barrier) override {
    constexpr double barrier_cycles = 15;
    TimedBlock &timed_block = timed(block);
    Moment latest;
    for (const Warp &warp : block.warps)
      if (block.barriers[barrier].arrived[warp.index])
        latest = std::max(latest, timed_block.warps[warp.index].scoreboard.issued);
    Moment opened = timed_block.finish_phase(latest) + barrier_cycles;
    auto waits = [&](const Path &path) { return path.state == Path::at_barrier && path.awaited == barrier; };
    for (const Warp &warp : block.warps)
      if (std::ranges::any_of(warp.others, waits)) timed_block.warps[warp.index].scoreboard.start_stretch(opened);
    counts.barriers++;
  }

  void finish_block(const Block &block) override {
    TimedBlock &timed_block = timed(block);
    Moment latest;
    for (TimedWarp &warp : timed_block.warps) {
      latest = std::max(latest, warp.scoreboard.issued);
      warp.scoreboard.reset();
    }
    Moment path = timed_block.finish_phase(latest);
    timed_block.phase_start = {};
    counts.blocks++;
    counts.paths = {counts.paths.cycles + path.cycles, counts.paths.round_trips + path.round_trips};
    counts.longest_path = std::max(counts.longest_path, path);
  }

  void finish_launch() override { write_counts(counts_path(), launch, counts, requests.footprint()); }

 private:
  const Cost &find_cost(const Function &function, const Instruction &instruction) {
    if (std::exchange(recent_function, &function) != &function) {
      recent_costs = &costs[&function];
      if (recent_costs->empty()) *recent_costs = costs_of(function);
    }
    return (*recent_costs)[&instruction - function.code.data()];
  }

  TimedBlock &timed(const Block &block) {
    if (std::exchange(recent_block, &block) != &block) {
      recent_timed_block = &blocks[&block];
      recent_timed_block->warps.resize(block.warps.size());
    }
    return *recent_timed_block;
  }

  const Launch &launch;
  Counts counts;
  Requests requests;
  const uint64_t block_count, step;
  uint64_t sampled_blocks = 0;

  std::map<const Function *, std::vector<Cost>> costs;
  std::map<const Block *, TimedBlock> blocks;
  const Function *recent_function = nullptr;
  const Block *recent_block = nullptr;
  std::vector<Cost> *recent_costs = nullptr;
  TimedBlock *recent_timed_block = nullptr;
};

}  // namespace
}  // namespace mock::inline counting

std::unique_ptr<mock::Observer> mock::start_counting(RunningGrid &grid) {
  return counts_path() ? std::make_unique<Counter>(grid) : nullptr;
}

bool mock::is_sampling() { return sample_size() > 0; }

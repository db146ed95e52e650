// Runs a block's warps in a seeded order, each for as long as it can go, and opens its barriers.

#include <algorithm>

#include "grid.h"

namespace mock {
namespace {

constexpr char uninitialised_byte = char(0xa5);

// Gives the lanes that waited at `bar.red` their result. See `decode_barrier`.
void finish_reduction(Warp &warp, const Path &path, const Barrier &barrier) {
  const Instruction &instruction = path.next[-1];
  if (instruction.output_count == 0) return;
  const Word results[] = {barrier.votes, barrier.votes == barrier.voters, barrier.votes > 0};
  Word *result = warp.in_frame(*path.frame, instruction.operands[0]);
  for_each_lane(path.lanes, [&](unsigned lane) { result[lane] = results[instruction.target]; });
}

[[noreturn]] void reject_deadlock(Warp &warp) {
  const Path &stuck = warp.others.front();
  reject_lane(warp, std::countr_zero(stuck.lanes), "threads wait for others that never arrive");
}

}  // namespace

Block::Block(RunningGrid &grid) : grid(grid) {
  unsigned warp_size = grid.kernel.program->warp_size;
  unsigned count = round_up(grid.thread_indices.size(), warp_size) / warp_size;
  warps.reserve(count);
  for (unsigned i = 0; i < count; i++) warps.emplace_back(*this, i);
}

void Block::reset(uint64_t new_number) {
  number = new_number;
  index = position_in(grid.launch.grid, number);
  synchronised_at = 0;
  if (grid.launch.dynamic_shared_bytes + grid.kernel.descriptor.static_shared_bytes > 0) {
    shared.assign(round_up(grid.is_shared_byte.size(), 32), uninitialised_byte);
    shared_cells.assign(shared.size() / Cell::bytes, {});
  }
  arrivals.clear();
  for (Barrier &barrier : barriers) barrier.first = nullptr;
  for (Warp &warp : warps) {
    warp.reset(low_bits(std::min<size_t>(warp.size, grid.thread_indices.size() - warp.thread(0))));
    unfinished.push_back(&warp);
  }
}

bool Block::run() {
  while (true) {
    bool is_polling = false;
    uint32_t last_opened_at = synchronised_at;
    grid.shuffler.shuffle(unfinished);
    std::erase_if(unfinished, [&](Warp *warp) {
      Warp::Outcome outcome = warp->run();
      is_polling |= outcome == Warp::Outcome::polling;
      return outcome == Warp::Outcome::finished;
    });
    if (unfinished.empty()) return true;
    for (unsigned barrier = 0; barrier < barriers.size(); barrier++) open(barrier);
    if (is_polling) return false;
    if (synchronised_at == last_opened_at) reject_deadlock(*unfinished.front());
  }
}

void Block::open(unsigned number) {
  Barrier &barrier = barriers[number];
  if (!barrier.first) return;
  auto has_arrived = [&](const Warp &warp) { return (warp.live & ~barrier.arrived[warp.index]) == 0; };
  unsigned arrived = 0;
  for (const Warp &warp : warps)
    if (has_arrived(warp) && barrier.arrived[warp.index]) arrived += warp.size;
  if (barrier.expected ? arrived < barrier.expected : !std::ranges::all_of(warps, has_arrived)) return;

  if (grid.observer) grid.observer->open_barrier(*this, number);
  synchronised_at = grid.ordering.tick();
  uint32_t acquired_at = std::ranges::max_element(warps, {}, &Warp::acquired_at)->acquired_at;
  for (Warp &warp : warps) {
    warp.acquired_at = acquired_at;
    for (Path &path : warp.others) {
      if (path.state != Path::at_barrier || path.awaited != number) continue;
      finish_reduction(warp, path, barrier);
      warp.wake(path);
    }
  }
  barrier.first = nullptr;
}

}  // namespace mock

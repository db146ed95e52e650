// What decides a launch's speed on an H100. `docs/mock-gpu.md` describes each count.
#pragma once

#include <algorithm>
#include <utility>

#include "../device/grid.h"
#include "costs.h"

namespace mock::inline counting {

constexpr unsigned sector_bytes = 32, line_bytes = 128, schedulers_per_multiprocessor = 4;

// Shared memory takes its part of this.
constexpr double first_level_bytes = 256 << 10;
// Each half of the 50 MB keeps its own copy of some lines.
constexpr double second_level_bytes = 32 << 20;

// The end of a chain of dependent instructions. It waited for `round_trips` loads that missed the first-level cache.
struct Moment {
  // What `cycles` includes for each. The formula puts the right figure in its place.
  static constexpr double cycles_per_round_trip = 500;

  double cycles = 0, round_trips = 0;

  Moment operator+(double more) const { return {cycles + more, round_trips}; }
  Moment after_round_trip() const { return {cycles + cycles_per_round_trip, round_trips + 1}; }
  bool operator<(const Moment &other) const { return cycles < other.cycles; }
};

// Sums over the blocks that ran.
struct Counts {
  double blocks = 0;
  double instructions = 0;
  std::array<double, unit_count> on_unit{};
  double global_requests = 0, global_sectors = 0, global_wavefronts = 0;
  double fetches = 0, fetched_sectors = 0, stored_sectors = 0;
  double shared_wavefronts = 0, bank_conflicts = 0;
  double barriers = 0;
  Moment paths, longest_path;  // Those of blocks, each alone on a multiprocessor.

  // How many of a block's requests share each round trip of its path.
  double loads_in_flight() const { return fetches / std::max(paths.round_trips, blocks); }
};

// What a whole launch does to global memory.
struct Footprint {
  double distinct_sectors = 0, read_sectors = 0;
  double memory_sectors = 0;  // Those that are read or written, and those read again once the caches have lost them.
  double atomic_turns = 0;    // At the busiest cache line.
};

struct Estimate {
  double microseconds;
  const char *bound;  // The name of the largest term.
};

Estimate estimate_time(const Launch &launch, const Counts &counts, const Footprint &footprint);

// Adds a line of JSON to the file.
void write_counts(const char *path, const Launch &launch, const Counts &counts, const Footprint &footprint);

// How a launch's blocks are dealt to an H100's multiprocessors.
struct Residence {
  explicit Residence(const Launch &launch)
      : blocks(volume_of(launch.grid)),
        busy_multiprocessors(std::min<uint64_t>(blocks, multiprocessors)),
        most_blocks(round_up(blocks, multiprocessors) / multiprocessors),
        resident_blocks(std::min<uint64_t>(most_blocks, launch.occupancy.resident_blocks)),
        resident_warps(resident_blocks * round_up(volume_of(launch.block), 32) / 32) {}

  uint64_t blocks, busy_multiprocessors;
  uint64_t most_blocks, resident_blocks, resident_warps;  // On the busiest multiprocessor: in all, and at once.
};

}  // namespace mock::inline counting

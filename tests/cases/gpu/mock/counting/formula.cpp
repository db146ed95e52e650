// From a launch's counts to its time on an H100, if it follows another like it. Each resource gives a time that the
// launch cannot beat. The constants are the hardware's, or fitted to the times of `tests/programs/cuda/shapes`.

#include <cmath>

#include "counts.h"

namespace mock::inline counting {
namespace {

constexpr double cycles_per_microsecond = 1980;
constexpr double launch_microseconds = 2;
constexpr double block_start_microseconds = 0.0006;  // One block starts at a time, on the whole GPU.
constexpr double atomic_turn_microseconds = 0.00067;
constexpr double memory_bytes_per_microsecond = 3.0e6, second_level_bytes_per_microsecond = 5.5e6;

// These are fitted.
constexpr double cycles_per_stored_sector = 1.7;
constexpr double second_level_latency = 270, memory_latency = 560;
constexpr double latency_per_doubling = 100;  // A block waits for the slowest of its loads in flight.
constexpr double block_replacement_cycles = 350;

// Resources overlap imperfectly: two that are equally busy take 26% longer than either.
constexpr double overlap_exponent = 3;

double issue_cycles(const Counts &counts) {
  double cycles = counts.instructions;
  for (unsigned unit = 0; unit < unit_count; unit++)
    cycles = std::max(cycles, counts.on_unit[unit] * cycles_on_unit[unit]);
  return cycles / schedulers_per_multiprocessor;
}

// A multiprocessor's resident blocks wait side by side.
double latency_cycles(const Residence &residence, const Counts &counts, bool is_cached) {
  double latency = (is_cached ? second_level_latency : memory_latency) +
                   latency_per_doubling * std::log2(std::max(counts.loads_in_flight(), 1.0));
  auto cycles_of = [&](Moment path) {
    return path.cycles + path.round_trips * (latency - Moment::cycles_per_round_trip);
  };
  double waves = double(residence.most_blocks) / residence.resident_blocks;
  return std::max(waves * (cycles_of(counts.paths) / counts.blocks + block_replacement_cycles),
                  cycles_of(counts.longest_path));
}

// A block finds what earlier ones left in the first-level cache, as far as that can hold what the launch reads.
double second_level_sectors(const Residence &residence, const Counts &counts, const Footprint &footprint) {
  double scale = residence.blocks / counts.blocks;
  double miss_rate = 1 - first_level_bytes / std::max(footprint.read_sectors * sector_bytes, first_level_bytes);
  return (counts.fetched_sectors * miss_rate + counts.stored_sectors) * scale;
}

}  // namespace

Estimate estimate_time(const Launch &launch, const Counts &counts, const Footprint &footprint) {
  Residence residence(launch);
  bool is_cached = footprint.distinct_sectors * sector_bytes <= second_level_bytes;
  // This turns cycles of the counted blocks into microseconds of the busiest multiprocessor.
  double busiest = residence.most_blocks / counts.blocks / cycles_per_microsecond;
  double wavefronts = counts.global_wavefronts + counts.shared_wavefronts;
  double cache = second_level_sectors(residence, counts, footprint) * sector_bytes / second_level_bytes_per_microsecond;
  double memory = is_cached ? 0 : footprint.memory_sectors * sector_bytes / memory_bytes_per_microsecond;

  const Estimate terms[] = {
      {issue_cycles(counts) * busiest, "issue"},
      {(wavefronts + counts.stored_sectors * cycles_per_stored_sector) * busiest, "wavefronts"},
      {std::max(cache, memory), cache > memory ? "cache" : "memory"},
      {residence.blocks * block_start_microseconds, "blocks"},
      {footprint.atomic_turns * atomic_turn_microseconds, "atomics"},
      {latency_cycles(residence, counts, is_cached) / cycles_per_microsecond, "latency"},
  };
  double sum = 0;
  for (const Estimate &term : terms) sum += std::pow(term.microseconds, overlap_exponent);
  return {launch_microseconds + std::pow(sum, 1 / overlap_exponent),
          std::ranges::max(terms, {}, &Estimate::microseconds).bound};
}

}  // namespace mock::inline counting

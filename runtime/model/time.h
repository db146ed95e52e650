// From a launch's counts to its time on an H100. Each resource gives a time that the launch cannot beat.
// The constants are the hardware's, or are fitted to the times of `tests/programs/cuda/shapes`.

#pragma once
#include "../environment.h"
#include <stdint.h>

// A warp's way through some code: its cycles if no cache is missed, and how often it waits for a miss.
struct path {
  float cycles, round_trips;
};

// How many distinct bytes a launch uses.
struct footprint {
  float read, written, touched;
};

struct counts {
  float blocks, warps_in_block;
  // Of a thread, and of a block.
  float registers, shared_bytes;
  // Those of all warps: issue slots, and passes through shared memory or the first cache.
  float instructions, wavefronts;
  // What comes from the second cache, and what goes there.
  float fetched_sectors, stored_sectors;
  struct footprint footprint;
  // The atomics that one cache line does in turn.
  float atomic_turns;
  struct path usual_path, longest_path;
};

enum { MULTIPROCESSORS = 132, SCHEDULERS = 4, MAX_BLOCK_THREADS = 1024 };
// What one multiprocessor has room for.
enum { RESIDENT_BLOCKS = 32, RESIDENT_WARPS = 64, WARP_REGISTERS = 2048, SHARED_BYTES = 228 << 10 };

static constexpr float CYCLES_PER_NANOSECOND = 1.98f, FIRST_CACHE_BYTES = 256 << 10, SECOND_CACHE_BYTES = 32 << 20;
static constexpr float MEMORY_BYTES_PER_NANOSECOND = 3000, SECTORS_PER_NANOSECOND = 5500 / 32.f;
// In nanoseconds. One block starts at a time, on the whole GPU.
static constexpr float LAUNCH_TIME = 2000, BLOCK_START_TIME = 0.6f, ATOMIC_TIME = 0.67f;
// In cycles.
static constexpr float SECOND_CACHE_LATENCY = 270, MEMORY_LATENCY = 560, CYCLES_PER_MISS = 20;
static constexpr float CYCLES_TO_ISSUE = 2, CYCLES_PER_STORED_SECTOR = 1.7f, BLOCK_REPLACEMENT_CYCLES = 350;
// What a thread needs beside its live values, and the least that the assembler gives it.
static constexpr float SPARE_REGISTERS = 12, LEAST_REGISTERS = 32;

static inline float lesser(float left, float right) { return left < right ? left : right; }

static inline float greater(float left, float right) { return left > right ? left : right; }

static inline struct path joined(struct path first, struct path second) {
  return (struct path){first.cycles + second.cycles, first.round_trips + second.round_trips};
}

static inline float cycles_of(struct path path, float latency) { return path.cycles + path.round_trips * latency; }

// The blocks that one multiprocessor holds wait side by side.
static float waiting_cycles(const struct counts *counts, float blocks, float latency) {
  float warps = lesser(WARP_REGISTERS / greater(counts->registers + SPARE_REGISTERS, LEAST_REGISTERS), RESIDENT_WARPS);
  int resident = lesser(lesser(warps / counts->warps_in_block, SHARED_BYTES / (counts->shared_bytes + 1024)),
                        RESIDENT_BLOCKS);
  float waves = blocks / greater(resident, 1);
  return greater(waves * (cycles_of(counts->usual_path, latency) + BLOCK_REPLACEMENT_CYCLES),
                 cycles_of(counts->longest_path, latency));
}

// Resources overlap imperfectly, so this is the cube root of the sum of their times' cubes.
static float overlapped(const float *times, int count) {
  float most = 1, sum = 0, root = 1;
  for (int index = 0; index < count; index++)
    most = greater(most, times[index]);
  for (int index = 0; index < count; index++)
    sum += times[index] / most * times[index] / most * times[index] / most;
  // Newton's method. The program may not link the maths library.
  for (int round = 0; round < 4; round++)
    root = (2 * root + sum / (root * root)) / 3;
  return most * root;
}

// In nanoseconds. There must be some blocks.
COLD static float expected_time(const struct counts *counts) {
  bool is_cached = counts->footprint.touched <= SECOND_CACHE_BYTES;
  // The busiest multiprocessor's blocks, and what turns the cycles of all blocks into its nanoseconds.
  float blocks = (int64_t)lesser((counts->blocks + MULTIPROCESSORS - 1) / MULTIPROCESSORS, 1e18f);
  float share = blocks / counts->blocks / CYCLES_PER_NANOSECOND;
  float times[] = {
      counts->instructions / SCHEDULERS * share,
      (counts->wavefronts + counts->stored_sectors * CYCLES_PER_STORED_SECTOR) * share,
      greater((counts->fetched_sectors + counts->stored_sectors) / SECTORS_PER_NANOSECOND,
              is_cached ? 0 : (counts->footprint.read + counts->footprint.written) / MEMORY_BYTES_PER_NANOSECOND),
      counts->blocks * BLOCK_START_TIME,
      counts->atomic_turns * ATOMIC_TIME,
      waiting_cycles(counts, blocks, is_cached ? SECOND_CACHE_LATENCY : MEMORY_LATENCY) / CYCLES_PER_NANOSECOND,
  };
  return LAUNCH_TIME + overlapped(times, sizeof times / sizeof *times);
}

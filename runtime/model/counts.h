// Counts what a launch would do, from a sample of its warps.

#pragma once
#include "requests.h"
#include "time.h"

// At least so many blocks are sampled, and two warps of each.
enum { SAMPLED_BLOCKS = 12, MAX_BUFFERS = 32 };
// Warps of one block that read the same share each fetch among at most this many.
enum { MOST_SHARERS = 4 };

// The addresses that were seen in one buffer, and the sums over the samples of what went to or from it.
struct extent {
  uint64_t low, high;
  float fetched_sectors, stored_sectors, atomic_turns;
};

struct survey {
  const struct sketch *sketch;
  struct warp warp;
  uint32_t warps;
  // These are sums over the samples.
  struct counts sums;
  struct extent extents[MAX_BUFFERS];
  // For each access, its first address in the warp before.
  uint64_t *neighbours;
  // The first address of the stretch's last global load.
  uint64_t last_loaded;
  // For each stretch between barriers, the slowest warp's way through it.
  struct path *phases;
};

// A loop that moves on by less than a sector finds most of what it reads in the first cache.
COLD static float miss_rate(const struct survey *survey, uint32_t stride) {
  float bytes = result_of(&survey->warp, stride, 0);
  return lesser(greater(bytes, -bytes) / SECTOR_BYTES, 1);
}

// How many of a load's requests miss the first cache, in each run of its stretch.
COLD static float misses_of(struct survey *survey, const struct access *load, struct request request) {
  uint64_t distance = request.first - survey->last_loaded;
  survey->last_loaded = request.first;
  float misses = (load->fresh - (distance < SECTOR_BYTES)) * miss_rate(survey, load->stride);
  // What the innermost loop has read may still be there when the loop around it comes back.
  float swept = misses * result_of(&survey->warp, load->turns, 0) * request.sectors * SECTOR_BYTES * survey->warps;
  return swept <= FIRST_CACHE_BYTES / 2 ? misses * miss_rate(survey, load->outer_stride) : misses;
}

// Adds one access of a stretch that the warp runs `frequency` times. Gives how many requests may be waited for in each.
COLD static float count_access(struct survey *survey, uint32_t index, uint32_t mask, float frequency) {
  const struct access *access = &accesses_of(survey->sketch)[index];
  struct request request = request_of(&survey->warp, access, mask);
  float requests = access->requests * frequency;
  survey->sums.instructions += requests;
  survey->sums.wavefronts += requests * greater(request.wavefronts, request.turns);
  if (access->is_shared)
    return 0;

  struct extent *extent = &survey->extents[access->buffer % MAX_BUFFERS];
  extent->low = !extent->high || request.low < extent->low ? request.low : extent->low;
  extent->high = request.high + access->bytes > extent->high ? request.high + access->bytes : extent->high;
  if (access->kind != LOAD) {
    extent->stored_sectors += requests * request.sectors;
    extent->atomic_turns += requests * request.turns;
    return access->kind == ATOMIC ? access->requests : 0;
  }
  // Only the second warp of a pair can see that they read the same, so it takes off the saving of both.
  float share = survey->neighbours[index] == request.first ? 2 / lesser(survey->warps, MOST_SHARERS) - 1 : 1;
  float misses = misses_of(survey, access, request);
  survey->neighbours[index] = request.first;
  extent->fetched_sectors += misses * frequency * request.sectors * share;
  return misses;
}

COLD static void count_warp(struct survey *survey) {
  const struct sketch *sketch = survey->sketch;
  struct path path = {}, *phase = survey->phases;
  work_out(&survey->warp, sketch->step_count);
  for (uint32_t index = 0, access = 0; index < sketch->stretch_count; index++) {
    const struct stretch *stretch = &stretches_of(sketch)[index];
    float frequency = result_of(&survey->warp, stretch->frequency, 0), misses = 0;
    struct counts before = survey->sums;
    survey->last_loaded = INT64_MIN;
    for (uint32_t end = access + stretch->access_count; access < end; access++)
      misses += frequency > 0 ? count_access(survey, access, stretch->mask, frequency) : 0;
    if (frequency > 0) {
      survey->sums.instructions += stretch->instructions * frequency;
      float issue = CYCLES_TO_ISSUE * (survey->sums.instructions - before.instructions);
      float round_trips = lesser(stretch->waits, misses);
      path.cycles += greater(greater(stretch->chain * frequency, issue), survey->sums.wavefronts - before.wavefronts);
      path.cycles += round_trips ? CYCLES_PER_MISS * misses * frequency : 0;
      path.round_trips += round_trips * frequency;
    }
    if (stretch->ends_in_barrier || index + 1 == sketch->stretch_count) {
      *phase = cycles_of(path, MEMORY_LATENCY) > cycles_of(*phase, MEMORY_LATENCY) ? path : *phase;
      survey->sums.usual_path = joined(survey->sums.usual_path, path);
      path = (struct path){}, phase++;
    }
  }
}

// Each of a block's warps is sampled equally often, since some may have a job of their own. Gives how often.
COLD static uint32_t count_samples(struct survey *survey) {
  // The fractions of some irrational numbers, whose multiples are evenly spread.
  static const uint16_t strides[DIMENSIONS] = {0, 40503, 27146, 47976, 15471, 42320, 20750, 39685};
  uint32_t pairs = (survey->warps + 1) / 2, rounds = (SAMPLED_BLOCKS + pairs - 1) / pairs;
  for (uint32_t sample = 0; sample < rounds * pairs; sample++) {
    for (uint32_t dimension = 0; dimension < DIMENSIONS; dimension++)
      survey->warp.place[dimension] = 0x8000 + sample * strides[dimension];
    survey->warp.place[0] = (sample * 0x10000 + 0x8000) / (rounds * pairs);
    memset(survey->neighbours, 0xff, survey->sketch->access_count * sizeof *survey->neighbours);
    for (uint32_t warp = sample % pairs; warp < survey->warps; warp += pairs) {
      survey->warp.first_thread = warp * LANES;
      count_warp(survey);
    }
  }
  return rounds;
}

// Each of a buffer's bytes is taken to come from memory, or go there, at most once.
COLD static void add_extents(struct counts *counts, const struct extent *extents, float scale) {
  for (const struct extent *extent = extents; extent < extents + MAX_BUFFERS; extent++) {
    float bytes = (int64_t)(extent->high - extent->low);
    float read = lesser(extent->fetched_sectors * scale * SECTOR_BYTES, bytes);
    float written = lesser(extent->stored_sectors * scale * SECTOR_BYTES, bytes);
    counts->footprint.read += read, counts->footprint.written += written;
    counts->footprint.touched += greater(read, written);
    // A block finds what earlier ones left in the first cache, as far as that can hold the buffer.
    float share_missed = 1 - FIRST_CACHE_BYTES / greater(bytes, FIRST_CACHE_BYTES);
    counts->fetched_sectors += extent->fetched_sectors * scale * share_missed;
    counts->stored_sectors += extent->stored_sectors * scale;
    counts->atomic_turns += extent->atomic_turns * scale / greater(bytes / LINE_BYTES, 1);
  }
}

COLD static struct counts total(struct survey *survey) {
  const struct sketch *sketch = survey->sketch;
  work_out(&survey->warp, (sketch->blocks > sketch->threads ? sketch->blocks : sketch->threads) + 1);
  int64_t blocks = survey->warp.results[sketch->blocks][0], threads = survey->warp.results[sketch->threads][0];
  if (blocks <= 0 || threads <= 0 || threads > MAX_BLOCK_THREADS)
    return (struct counts){};
  survey->warps = (threads + LANES - 1) / LANES;
  float rounds = count_samples(survey), scale = blocks / rounds;
  struct counts *sums = &survey->sums, counts = {
      .blocks = blocks,
      .warps_in_block = survey->warps,
      .registers = sketch->registers,
      .shared_bytes = sketch->shared_bytes + survey->warp.launch->shared_bytes,
      .instructions = sums->instructions * scale,
      .wavefronts = sums->wavefronts * scale,
      .usual_path = {sums->usual_path.cycles / rounds / survey->warps,
                     sums->usual_path.round_trips / rounds / survey->warps},
  };
  add_extents(&counts, survey->extents, scale);
  for (uint32_t phase = 0; phase < sketch->stretch_count; phase++)
    counts.longest_path = joined(counts.longest_path, survey->phases[phase]);
  // With barriers, every warp keeps the slowest one's pace.
  if (sketch->stretch_count > 1 && survey->phases[1].cycles)
    counts.usual_path = counts.longest_path;
  return counts;
}

// Gives no blocks if the launch is not valid, or if memory runs out. `has_guessed` is set if the counts rest on
// stand-ins, which are from 1 to `greatest_guess`.
COLD static struct counts count(const struct sketch *sketch, const struct launch *launch, uint32_t greatest_guess,
                                bool *has_guessed) {
  struct survey survey = {sketch, .warp = {launch, steps_of(sketch), .greatest_guess = greatest_guess}};
  struct counts counts = {};
  survey.warp.results = malloc(sketch->step_count * sizeof *survey.warp.results);
  survey.neighbours = calloc(sketch->access_count + 1, sizeof *survey.neighbours);
  survey.phases = calloc(sketch->stretch_count + 1, sizeof *survey.phases);
  if (survey.warp.results && survey.neighbours && survey.phases)
    counts = total(&survey);
  free(survey.warp.results), free(survey.neighbours), free(survey.phases);
  *has_guessed |= survey.warp.has_guessed;
  return counts;
}

// What one warp's request costs the caches, from its lanes' addresses.

#pragma once
#include "warp.h"

enum { SECTOR_BYTES = 32, LINE_BYTES = 128, BANK_BYTES = 4 };

struct request {
  // The lowest and the highest address, and the first lane's.
  uint64_t low, high, first;
  // The passes through shared memory or the first cache, and the sectors behind them.
  uint32_t wavefronts, sectors;
  // For an atomic, the most lanes that take turns at one address.
  uint32_t turns;
};

// Divides some numbers by 2 to the `shift`, and drops nearly all that are then repeated. Gives how many are left.
COLD static uint32_t keep_distinct(uint64_t *numbers, uint32_t count, uint32_t shift) {
  uint8_t places[256] = {};
  uint32_t kept = 0;
  for (uint32_t index = 0; index < count; index++) {
    uint64_t number = numbers[index] >> shift;
    uint8_t *place = &places[scrambled(number) >> 56];
    if (!*place || numbers[*place - 1] != number)
      numbers[kept] = number, *place = ++kept;
  }
  return kept;
}

// `banks` is a power of two, and at most 32.
COLD static uint32_t most_in_one_bank(const uint64_t *numbers, uint32_t count, uint32_t shift, uint32_t banks) {
  uint8_t loads[LINE_BYTES / BANK_BYTES] = {}, most = 0;
  for (uint32_t index = 0; index < count; index++)
    most += ++loads[numbers[index] >> shift & (banks - 1)] > most;
  return most;
}

COLD static struct request request_of(const struct warp *warp, const struct access *access, uint32_t mask) {
  uint64_t numbers[LANES];
  uint32_t count = 0, width = access->bytes > 8 ? 4 : access->bytes > 4 ? 3 : 2;
  struct request request = {.low = UINT64_MAX};
  for (uint32_t lane = 0; lane < LANES; lane++) {
    if (!result_of(warp, mask, lane))
      continue;
    uint64_t address = numbers[count++] = result_of(warp, access->address, lane);
    request.low = address < request.low ? address : request.low;
    request.high = address > request.high ? address : request.high;
    request.first = numbers[0];
  }
  // The assembler combines a warp's atomics if they all have one address.
  if (access->kind == ATOMIC)
    request.turns = request.low == request.high ? 1 : most_in_one_bank(numbers, count, width, LINE_BYTES >> width);
  // Accesses of 16 bytes go through the banks half a warp at a time.
  uint32_t kept = 0;
  for (uint32_t start = 0, part = width == 4 ? LANES / 2 : LANES; start < count; start += part) {
    uint32_t length = count - start < part ? count - start : part;
    memmove(numbers + kept, numbers + start, length * sizeof *numbers);
    length = keep_distinct(numbers + kept, length, width);
    request.wavefronts += most_in_one_bank(numbers + kept, length, 0, LINE_BYTES >> width);
    kept += length;
  }
  if (access->is_shared)
    return request;
  request.sectors = keep_distinct(numbers, kept, __builtin_ctz(SECTOR_BYTES) - width);
  // The first cache looks up four lines in a cycle.
  uint32_t look_ups = keep_distinct(numbers, request.sectors, __builtin_ctz(LINE_BYTES / SECTOR_BYTES)) / 4;
  request.wavefronts = look_ups > request.wavefronts ? look_ups : request.wavefronts;
  return request;
}

// The items of one thread take different branches, and go round their loops different numbers of times.
// targets: cuda hip
#include "../../helpers.h"

// applied: coarsen in sweep: wide accesses
__global__ void sweep(int *data, int count) {
  for (int i = thread_index(); i < count; i += blockDim.x * gridDim.x) data[i] = data[i] * 3 + 1;
}

// The counter is the same for the items that are still in the loop, but not for those that have left.
// applied: coarsen in search
__global__ void search(int *out, const int *table, int length, int count) {
  int i = thread_index(), wanted = i % 23, at = 0;
  if (i >= count) return;
  while (at < length && table[at] != wanted) at++;
  out[i] = at;
}

// applied: coarsen in tangle
__global__ void tangle(unsigned *data, const int *keys, int count, int rounds) {
  int i = thread_index();
  if (i >= count) return;
  unsigned value = data[i];
  for (int round = 0; round < rounds; round++) {
    value += keys[round];
    for (unsigned step = 0; step < value % 5; step++) {
      if ((value + step) % 7 == 0) goto next_round;
      if ((value + step) % 31 == 0) return;
      value += round + step;
    }
    switch (value % 4) {
    case 0: value += 9; continue;
    case 1: value ^= 6; break;
    case 2: data[i] = value + round; return;
    }
    value *= 3;
  next_round:;
  }
  data[i] = value;
}

// declined: coarsen in stir: its nest of loops has no load that threads share
__global__ void stir(unsigned *data, int count, int rounds) {
  int i = thread_index();
  if (i >= count) return;
  unsigned value = data[i];
  for (int round = 0; round < rounds; round++)
    for (unsigned step = 0; step < value % 5; step++) value = value * 3 + round;
  data[i] = value;
}

// A window that slides gets items, and only the smaller team. Windows that lie apart get both teams.
// applied: coarsen in window<1>
// applied: stage in window<1>: tiles of 8 threads
// not-applied: stage in window<1>: tiles of 32 threads
// applied: stage in window<5>: tiles of 32 threads
template <int step> __global__ void window(int *out, const int *in, const int *weights, int count, int width) {
  int i = thread_index(), sum = 0;
  if (i >= count) return;
  for (int offset = 0; offset < width; offset++)
    if (i * step + offset < count) sum += in[i * step + offset] * weights[offset];
  out[i] = sum;
}

__device__ __attribute__((noinline)) void bump(int *place, int by) { atomicAdd(place, by); }

// Each item makes its own call, though all pass the same.
// applied: coarsen in callers
__global__ void callers(int *totals, int count) {
  if (thread_index() < count) bump(totals, 3);
}

// declined: coarsen in digits: its own arrays on the stack
__global__ void digits(int *data, int count) {
  int i = thread_index(), seen[100] = {};
  if (i >= count) return;
  for (int rest = data[i]; rest > 0; rest /= 100) seen[rest % 100]++;
  data[i] = seen[i % 100] * 10 + seen[0];
}

// The first atomic is the same for every item, and still counts once for each.
// applied: coarsen in census
__global__ void census(int *totals, const int *data, int count) {
  int i = thread_index();
  if (i >= count) return;
  atomicAdd(&totals[0], 1);
  if (data[i] % 3 == 0) atomicAdd(&totals[1], 2);
}

int main() {
  const int counts[] = {2048, 1237, 1};
  for (int size = 0; size < opaque(3); size++) {
    int count = counts[size], blocks = (count + 63) / 64;
    int *data = sequence(count), *totals = sequence(2);
    sweep<<<3, 64>>>(data, count);
    show("sweep", data, count);
    census<<<blocks, 64>>>(totals, sequence(count), count);
    callers<<<blocks, 64>>>(totals, count);
    show("census", totals, 2);
    digits<<<blocks, 64>>>(data, count);
    show("digits", data, count);
    search<<<blocks, 64>>>(data, sequence(17), opaque(17), count);
    show("search", data, count);
    unsigned *values = sequence<unsigned>(count);
    tangle<<<blocks, 64>>>(values, sequence(5), count, opaque(5));
    show("tangle", values, count);
    stir<<<blocks, 64>>>(values, count, opaque(3));
    show("stir", values, count);
    window<1><<<blocks, 64>>>(data, sequence(count), sequence(5), count, opaque(5));
    show("sliding", data, count);
    window<5><<<blocks, 64>>>(data, sequence(count), sequence(5), count, opaque(5));
    show("apart", data, count);
  }
}

// Integer atomics whose results are unused are combined in registers, by warp and in shared memory.
// targets: cuda hip
// architectures: sm_75 gfx1100
// applied: atomics in tally: in a register
// applied: atomics in tally: in shared memory
// applied: atomics in statistics: in a register
// applied: atomics in histogram: in shared memory
// applied: atomics in group_totals: by warp
// applied: atomics in sparse_update: change nothing
// applied: atomics in count_peaks: in shared memory
// applied: atomics in count_peaks: add zero
// declined: atomics in take_tickets: uses the result
// runs: tally*_hetlink
// runs: statistics*_hetlink
// runs: histogram*_hetlink
// runs: group_totals*_hetlink
// runs: count_peaks*_hetlink
#include <initializer_list>

#include "../../helpers.h"

typedef unsigned long long Wide;

__device__ unsigned scramble(unsigned value) { return value * 2654435761u >> 7; }

// Eight bins, then a sum, then a count.
__global__ void tally(unsigned *counters, const unsigned *values, unsigned limit, int n) {
  int i = thread_index();
  if (i >= n) return;
  unsigned value = scramble(values[i]) % 1000;
  atomicAdd(&counters[value % 8], 1u);
  atomicAdd(&counters[8], value);
  if (value > limit) atomicAdd(&counters[9], 1u);
}

// Neighbouring places with an operation each, a place that an argument picks, and a sum of 64 bits.
__global__ void statistics(int *results, Wide *totals, const unsigned *values, int which, int n) {
  int i = thread_index();
  if (i >= n) return;
  int value = scramble(values[i]) - (1 << 24);
  atomicMin(&results[0], value);
  atomicMax(&results[1], value);
  atomicXor(&results[2], value);
  atomicSub(&results[3], value);
  atomicAdd(&totals[which], Wide(value) << 12);
}

// Only the launch knows how many bins there are, and they may be more than a copy holds.
__global__ void histogram(unsigned *bins, const unsigned *values, unsigned bin_count, int n) {
  int i = thread_index();
  if (i < n && values[i] % 5) atomicAdd(&bins[scramble(values[i]) % bin_count], 1u);
}

// Some warps lie within one group, and others straddle two.
__global__ void group_totals(unsigned *totals, const unsigned *values, int group, int n) {
  int i = thread_index();
  if (i < n) atomicAdd(&totals[i / group], values[i]);
}

__global__ void sparse_update(unsigned *cells, const unsigned *values, int n) {
  int i = thread_index();
  if (i < n) atomicOr(&cells[i], scramble(values[i]) % 16 / 15 << 20);
}

// The block keeps its shape. The weights are whole numbers, so their order does not show.
__global__ void count_peaks(unsigned *peaks, float *weight, const unsigned *values) {
  __shared__ unsigned tile[3][24];
  unsigned own = tile[threadIdx.y][threadIdx.x] = scramble(values[blockIdx.x * 72 + threadIdx.y * 24 + threadIdx.x]);
  __syncthreads();
  if (threadIdx.x == 0) return;
  bool is_peak = own / 8 > tile[threadIdx.y][threadIdx.x - 1];
  if (is_peak) atomicAdd(peaks, 1u);
  atomicAdd(weight, is_peak ? 3.0f : 0.0f);
}

__global__ void take_tickets(unsigned *counter, unsigned *taken) { taken[atomicAdd(counter, 1u)] = 7; }

int main() {
  constexpr int most = 9001;
  unsigned *values = sequence<unsigned>(most), *counters = sequence<unsigned>(10), *bins = sequence<unsigned>(most);
  int *results = sequence(4);
  Wide *totals = sequence<Wide>(3);
  float *weight = sequence<float>(1);
  for (int n : {most, 4096, 37}) {
    int blocks = (n + 127) / 128;
    tally<<<blocks, 128>>>(counters, values, opaque(700), n);
    show("bins", counters, 8);
    show("sum and count", counters + 8, 2);
    statistics<<<blocks, 128>>>(results, totals, values, n % 3, n);
    show("statistics", results, 4);
    show("totals", totals, 3);
    histogram<<<blocks, 128>>>(bins, values, n / 3, n);
    show("histogram", bins, most);
    group_totals<<<blocks, 128>>>(bins, values, opaque(75), n);
    show("groups", bins, most);
    sparse_update<<<blocks, 128>>>(bins, values, n);
    show("sparse", bins, most);
    count_peaks<<<n / 72 + (n < 72), dim3(24, 3)>>>(counters, weight, values);
    show("peaks", counters, 1);
    show("weight", weight, 1);
  }
  fill(counters, 1, 0);
  take_tickets<<<3, 50>>>(counters, bins);
  show("tickets", bins, most);
}

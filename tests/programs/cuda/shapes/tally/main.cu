// Integer atomics with unused results, from every thread to a few addresses: bound by their turns at one cache line.
//
// arguments: 10007 700
// arguments: 16384 100
// arguments: 3 0
// applied: atomics in tally: in a register
// applied: atomics in tally: in shared memory
#include "../shape.cuh"

// The counters are eight bins, then the sum of all values, then the number of values over the limit.
constexpr int bins = 8, sum_slot = 8, over_slot = 9, slots = 10;

__global__ void tally(unsigned *counters, const unsigned *values, unsigned limit, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  unsigned value = values[i];
  atomicAdd(&counters[value % bins], 1);
  atomicAdd(&counters[sum_slot], value);
  if (value > limit) atomicAdd(&counters[over_slot], 1);
}

#ifdef BY_HAND
// One atomic a warp for each address. Lanes with the same address find each other, and the lowest acts for them.
// A fixed address needs only a reduction, and a constant in a branch only a vote on the condition.
// The assembler already does those two for the original, so it is the bins that gain.
__global__ void tally_warp(unsigned *counters, const unsigned *values, unsigned limit) {
  unsigned value = values[blockIdx.x * 256 + threadIdx.x];
  int lane = threadIdx.x % 32;
  unsigned peers = __match_any_sync(~0u, value % bins);
  if (lane == __ffs(peers) - 1) atomicAdd(&counters[value % bins], __popc(peers));
  unsigned sum = __reduce_add_sync(~0u, value), over = __popc(__ballot_sync(~0u, value > limit));
  if (lane == 0) atomicAdd(&counters[sum_slot], sum);
  if (lane == 0 && over) atomicAdd(&counters[over_slot], over);
}

// One atomic a block for each address. The original body runs on a copy of the counters in shared memory.
__global__ void tally_block(unsigned *counters, const unsigned *values, unsigned limit) {
  __shared__ unsigned copy[slots];
  int thread = threadIdx.x;
  if (thread < slots) copy[thread] = 0;
  __syncthreads();
  unsigned value = values[blockIdx.x * 256 + thread];
  atomicAdd(&copy[value % bins], 1);
  atomicAdd(&copy[sum_slot], value);
  if (value > limit) atomicAdd(&copy[over_slot], 1);
  __syncthreads();
  if (thread < slots && copy[thread]) atomicAdd(&counters[thread], copy[thread]);
}

// The same with sixteen items a thread, in 16-byte loads. The fixed addresses are added up in registers first.
__global__ void tally_coarse(unsigned *counters, const uint4 *values, unsigned limit) {
  __shared__ unsigned copy[slots];
  int thread = threadIdx.x;
  unsigned items[16], sum = 0, over = 0;
  for (int load = 0; load < 4; load++) {
    uint4 word = values[blockIdx.x * 1024 + load * 256 + thread];
    __builtin_memcpy(&items[load * 4], &word, 16);
  }
  if (thread < slots) copy[thread] = 0;
  __syncthreads();
  for (unsigned value : items) {
    atomicAdd(&copy[value % bins], 1);
    sum += value;
    if (value > limit) over++;
  }
  sum = __reduce_add_sync(~0u, sum);
  over = __reduce_add_sync(~0u, over);
  if (thread % 32 == 0) atomicAdd(&copy[sum_slot], sum), atomicAdd(&copy[over_slot], over);
  __syncthreads();
  if (thread < slots && copy[thread]) atomicAdd(&counters[thread], copy[thread]);
}
#endif

int main(int argc, char **argv) {
  int count = argument(argc, argv, 1, 1 << 22), limit = argument(argc, argv, 2, 700);
  auto *values = filled<unsigned>(count, 1, 1000), *counters = filled<unsigned>(slots, 2);
  measure("original", counters, slots, [&] { tally<<<(count + 255) / 256, 256>>>(counters, values, limit, count); });
#ifdef BY_HAND
  measure("atomics-warp", counters, slots, [&] { tally_warp<<<count / 256, 256>>>(counters, values, limit); });
  measure("atomics-block", counters, slots, [&] { tally_block<<<count / 256, 256>>>(counters, values, limit); });
  measure("atomics-block-coarsen", counters, slots,
          [&] { tally_coarse<<<count / 4096, 256>>>(counters, (uint4 *)values, limit); });
#endif
}

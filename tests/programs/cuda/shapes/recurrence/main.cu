// A thread for each sequence, a serial recurrence along its own row: bound by uncoalesced accesses, few in flight.
//
// arguments: 301 77
// arguments: 64 256
// arguments: 1 3
// applied: stage in recurrence: and store its results
#include "../shape.cuh"

__global__ void recurrence(float *out, const float *gains, const float *inflows, int sequences, int steps) {
  int sequence = blockIdx.x * blockDim.x + threadIdx.x;
  if (sequence >= sequences) return;
  float level = 0;
  for (int step = 0; step < steps; step++) {
    int i = sequence * steps + step;
    level = fminf(level * gains[i] + inflows[i], 1);
    out[i] = level;
  }
}

#ifdef BY_HAND
// Four neighbours. Unlike the struct float4, a vector always moves in one 16-byte access and stays in registers.
using Quad = float __attribute__((ext_vector_type(4)));

// Four turns of the original loop. The versions count steps in quads.
__device__ Quad four_turns(float &level, Quad gain, Quad inflow) {
  Quad levels;
  levels.x = level = fminf(fmaf(level, gain.x, inflow.x), 1);
  levels.y = level = fminf(fmaf(level, gain.y, inflow.y), 1);
  levels.z = level = fminf(fmaf(level, gain.z, inflow.z), 1);
  levels.w = level = fminf(fmaf(level, gain.w, inflow.w), 1);
  return levels;
}

// One warp a block, with 16-byte accesses. The loads of 32 turns come before the first store.
__global__ __launch_bounds__(32, 1) void recurrence_wide(Quad *out, const Quad *gains, const Quad *inflows, int quads) {
  int start = (blockIdx.x * 32 + threadIdx.x) * quads;
  float level = 0;
  for (int first = start; first < start + quads; first += 8) {
    Quad gain[8], inflow[8];
    for (int item = 0; item < 8; item++) gain[item] = gains[first + item], inflow[item] = inflows[first + item];
    for (int item = 0; item < 8; item++) out[first + item] = four_turns(level, gain[item], inflow[item]);
  }
}

// 256 threads load and store tiles of 32 sequences by 32 quads, coalesced, and the first 32 run the recurrence.
// Results replace the inflows. A thread refills only the places that it has just stored, so two barriers are enough.
// With `ahead`, the next tiles load into registers during the recurrence.
template <bool ahead>
__global__ __launch_bounds__(256, 2) void recurrence_tiled(Quad *out, const Quad *gains, const Quad *inflows,
                                                           int quads) {
  __shared__ Quad gain_tile[32][33], tile[32][33];
  int thread = threadIdx.x, across = thread % 32, down = thread / 32;
  auto place = [&](int first, int item) { return (blockIdx.x * 32 + down + item * 8) * quads + first + across; };
  Quad gain[4], inflow[4];
  auto load = [&](int first) {
    for (int item = 0; item < 4; item++) gain[item] = gains[place(first, item)];
    for (int item = 0; item < 4; item++) inflow[item] = inflows[place(first, item)];
  };
  float level = 0;
  if (ahead) load(0);
  for (int first = 0; first < quads; first += 32) {
    if (!ahead) load(first);
    for (int item = 0; item < 4; item++) gain_tile[down + item * 8][across] = gain[item];
    for (int item = 0; item < 4; item++) tile[down + item * 8][across] = inflow[item];
    __syncthreads();
    if (ahead && first + 32 < quads) load(first + 32);
    if (thread < 32) {
#pragma unroll
      for (int quad = 0; quad < 32; quad++)
        tile[thread][quad] = four_turns(level, gain_tile[thread][quad], tile[thread][quad]);
    }
    __syncthreads();
    for (int item = 0; item < 4; item++) out[place(first, item)] = tile[down + item * 8][across];
  }
}
#endif

int main(int argc, char **argv) {
  int sequences = argument(argc, argv, 1, 8192), steps = argument(argc, argv, 2, 2048), count = sequences * steps;
  auto *gains = filled<float>(count, 1), *inflows = filled<float>(count, 2), *out = filled<float>(count, 3);
  measure("original", out, count,
          [&] { recurrence<<<(sequences + 255) / 256, 256>>>(out, gains, inflows, sequences, steps); });
#ifdef BY_HAND
  auto *out4 = (Quad *)out, *gains4 = (Quad *)gains, *inflows4 = (Quad *)inflows;
  int blocks = sequences / 32, quads = steps / 4;
  measure("reblock", out, count, [&] { recurrence<<<blocks, 32>>>(out, gains, inflows, sequences, steps); });
  measure("reblock-coarsen-wide", out, count, [&] { recurrence_wide<<<blocks, 32>>>(out4, gains4, inflows4, quads); });
  measure("stage-tiles", out, count, [&] { recurrence_tiled<false><<<blocks, 256>>>(out4, gains4, inflows4, quads); });
  measure("stage-tiles-ahead", out, count,
          [&] { recurrence_tiled<true><<<blocks, 256>>>(out4, gains4, inflows4, quads); });
#endif
}

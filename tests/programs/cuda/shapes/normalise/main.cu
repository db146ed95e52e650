// A thread for each of many rows, walking it three times with a serial sum: bound by uncoalesced loads and stores.
//
// arguments: 301 43
// arguments: 64 256
// arguments: 1 3
// applied: spread in normalise: share the turns
#include "../shape.cuh"

constexpr float tiny = 1e-6f;
__device__ float loudness(float value, float peak) { return log1pf(fabsf(value) * (255 / peak)); }

__global__ void normalise(float *out, const float *in, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float peak = tiny, sum = tiny;
  for (int i = 0; i < columns; i++) peak = fmaxf(peak, fabsf(in[row * columns + i]));
  for (int i = 0; i < columns; i++) sum += loudness(in[row * columns + i], peak);
  for (int i = 0; i < columns; i++) out[row * columns + i] = loudness(in[row * columns + i], peak) / sum;
}

#ifdef BY_HAND
// Four neighbours. Unlike the struct float4, a vector always moves in one 16-byte access and stays in registers.
using Quad = float __attribute__((ext_vector_type(4)));

// Four turns of each loop.
__device__ float raise(float peak, Quad v) {
  return fmaxf(fmaxf(fmaxf(fmaxf(peak, fabsf(v.x)), fabsf(v.y)), fabsf(v.z)), fabsf(v.w));
}
__device__ Quad loudness(Quad v, float peak) {
  return {loudness(v.x, peak), loudness(v.y, peak), loudness(v.z, peak), loudness(v.w, peak)};
}
__device__ float add(float sum, Quad v) { return sum + v.x + v.y + v.z + v.w; }
__device__ Quad divide(Quad v, float sum) { return {v.x / sum, v.y / sum, v.z / sum, v.w / sum}; }

// Still a thread a row, with 16-byte accesses and a whole cache line loaded at a time.
__global__ __launch_bounds__(128) void normalise_wide(Quad *__restrict__ out, const Quad *in, int quads) {
  int start = (blockIdx.x * 128 + threadIdx.x) * quads;
  auto walk = [&](auto visit) {
    for (int first = start; first < start + quads; first += 8) {
      Quad values[8];
      for (int item = 0; item < 8; item++) values[item] = in[first + item];
#pragma unroll
      for (int item = 0; item < 8; item++) visit(values[item], first + item);
    }
  };
  float peak = tiny, sum = tiny;
  walk([&](Quad v, int) { peak = raise(peak, v); });
  walk([&](Quad v, int) { sum = add(sum, loudness(v, peak)); });
  walk([&](Quad v, int i) { out[i] = divide(loudness(v, peak), sum); });
}

// Still a thread a row. A warp moves tiles of 32 rows by 8 quads through shared memory, coalesced both ways.
__global__ __launch_bounds__(32) void normalise_tiled(Quad *__restrict__ out, const Quad *in, int quads) {
  __shared__ Quad tile[32][9];
  int lane = threadIdx.x, across = lane % 8, down = lane / 8, start = (blockIdx.x * 32 + down) * quads + across;
  auto walk = [&](bool store, auto visit) {
    for (int first = start; first < start + quads; first += 8) {
      for (int item = 0; item < 8; item++) tile[down + item * 4][across] = in[first + item * 4 * quads];
      __syncwarp();
      for (int quad = 0; quad < 8; quad++) visit(tile[lane][quad]);
      __syncwarp();
      if (store)
        for (int item = 0; item < 8; item++) out[first + item * 4 * quads] = tile[down + item * 4][across];
    }
  };
  float peak = tiny, sum = tiny;
  walk(false, [&](Quad v) { peak = raise(peak, v); });
  walk(false, [&](Quad v) { sum = add(sum, loudness(v, peak)); });
  walk(true, [&](Quad &v) { v = divide(loudness(v, peak), sum); });
}

// A warp reads a row of 64 quads once and leaves its terms in shared memory. A maximum is exact in any order.
__device__ void spread_terms(Quad *terms, const Quad *row, int lane) {
  Quad low = row[lane], high = row[lane + 32];
  float peak = raise(raise(tiny, low), high);
  for (int distance = 16; distance; distance /= 2) peak = fmaxf(peak, __shfl_xor_sync(~0u, peak, distance));
  terms[lane] = loudness(low, peak);
  terms[lane + 32] = loudness(high, peak);
}
__device__ float add_in_order(const Quad *terms) {
  float sum = tiny;
  for (int quad = 0; quad < 64; quad++) sum = add(sum, terms[quad]);
  return sum;
}

// A warp a row. Every lane repeats the whole sum in order, and the third loop reuses the second's terms.
__global__ __launch_bounds__(256) void normalise_warp(Quad *out, const Quad *in) {
  __shared__ Quad terms[8][64];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32, start = (blockIdx.x * 8 + warp) * 64;
  spread_terms(terms[warp], in + start, lane);
  __syncwarp();
  float sum = add_in_order(terms[warp]);
  for (int quad = lane; quad < 64; quad += 32) out[start + quad] = divide(terms[warp][quad], sum);
}

// The same, but the serial sums of a block's sixteen rows are packed into one warp, a lane each.
__global__ __launch_bounds__(256) void normalise_packed(Quad *out, const Quad *in) {
  __shared__ Quad terms[16][65];
  __shared__ float sums[16];
  int thread = threadIdx.x, start = blockIdx.x * 16 * 64;
  for (int row = thread / 32; row < 16; row += 8) spread_terms(terms[row], in + start + row * 64, thread % 32);
  __syncthreads();
  if (thread < 16) sums[thread] = add_in_order(terms[thread]);
  __syncthreads();
  for (int i = thread; i < 16 * 64; i += 256) out[start + i] = divide(terms[i / 64][i % 64], sums[i / 64]);
}
#endif

int main(int argc, char **argv) {
  int rows = argument(argc, argv, 1, 1 << 16), columns = argument(argc, argv, 2, 256), count = rows * columns;
  auto *in = filled<float>(count, 1), *out = filled<float>(count, 2);
  measure("original", out, count, [&] { normalise<<<(rows + 255) / 256, 256>>>(out, in, rows, columns); });
#ifdef BY_HAND
  auto *in4 = (Quad *)in, *out4 = (Quad *)out;
  measure("coarsen-wide", out, count, [&] { normalise_wide<<<rows / 128, 128>>>(out4, in4, columns / 4); });
  measure("stage-tiles", out, count, [&] { normalise_tiled<<<rows / 32, 32>>>(out4, in4, columns / 4); });
  measure("spread-warp", out, count, [&] { normalise_warp<<<rows / 8, 256>>>(out4, in4); });
  measure("spread-packed", out, count, [&] { normalise_packed<<<rows / 16, 256>>>(out4, in4); });
#endif
}

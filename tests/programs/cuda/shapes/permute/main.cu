// A flat index split by 64-bit divisions, one element a thread: bound by instruction issue, then by bytes in flight.
//
// arguments: 3 17 5 7
// arguments: 2 16 4 32
// arguments: 1 1 3 1
#include "../shape.cuh"

// From [batch][token][head][lane] to [batch][head][token][lane].
__global__ void permute(float *out, const float *in, int64_t tokens, int64_t heads, int64_t lanes, int64_t count) {
  int64_t i = (int64_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  int64_t lane = i % lanes;
  int64_t token = i / lanes % tokens;
  int64_t head = i / lanes / tokens % heads;
  int64_t batch = i / lanes / tokens / heads;
  out[i] = in[((batch * tokens + token) * heads + head) * lanes + lane];
}

#ifdef BY_HAND
// Made by the host at the launch. Exact for any divisor in [1, 2^31) and any dividend in [0, 2^31).
struct Divisor {
  uint32_t value, multiplier, shift = 0;
  Divisor(int64_t divisor) : value(divisor) {
    while ((1ull << shift) < value) shift++;
    multiplier = (((1ull << shift) - value) << 32) / value + 1;
  }
  __device__ uint32_t divide(uint32_t dividend) const { return (__umulhi(dividend, multiplier) + dividend) >> shift; }
};

// The original's index in 32 bits, which the host can check from the extents. Each remainder reuses its quotient.
__device__ uint32_t source(uint32_t i, Divisor tokens, Divisor heads, Divisor lanes) {
  uint32_t line = lanes.divide(i), lane = i - line * lanes.value;
  uint32_t plane = tokens.divide(line), token = line - plane * tokens.value;
  uint32_t batch = heads.divide(plane), head = plane - batch * heads.value;
  return ((batch * tokens.value + token) * heads.value + head) * lanes.value + lane;
}

// The same threads, with reciprocals in place of the divisions.
__global__ void permute_narrow(float *out, const float *in, Divisor tokens, Divisor heads, Divisor lanes) {
  uint32_t i = blockIdx.x * 256 + threadIdx.x;
  out[i] = in[source(i, tokens, heads, lanes)];
}

// Four items a block apart. All loads come before the first store. This needs nothing of the extents.
__global__ void permute_strided(float *__restrict__ out, const float *__restrict__ in, Divisor tokens, Divisor heads,
                                Divisor lanes) {
  uint32_t first = blockIdx.x * 1024 + threadIdx.x;
  float values[4];
  for (int item = 0; item < 4; item++) values[item] = in[source(first + item * 256, tokens, heads, lanes)];
  for (int item = 0; item < 4; item++) out[first + item * 256] = values[item];
}

// Four neighbours. When 4 divides the first divisor they share every quotient, so their sources are neighbours too.
__global__ void permute_wide(float *__restrict__ out, const float *__restrict__ in, Divisor tokens, Divisor heads,
                             Divisor lanes) {
  uint32_t first = (blockIdx.x * 256 + threadIdx.x) * 4;
  float4 word = *(const float4 *)&in[source(first, tokens, heads, lanes)];
  *(float4 *)&out[first] = make_float4(word.x, word.y, word.z, word.w); // A plain copy would be split in halves.
}
#endif

int main(int argc, char **argv) {
  int64_t batches = argument(argc, argv, 1, 24), tokens = argument(argc, argv, 2, 1000);
  int64_t heads = argument(argc, argv, 3, 12), lanes = argument(argc, argv, 4, 80);
  int64_t count = batches * tokens * heads * lanes;
  auto *in = filled<float>(count, 1), *out = filled<float>(count, 2);
  measure("original", out, count, [&] { permute<<<(count + 255) / 256, 256>>>(out, in, tokens, heads, lanes, count); });
#ifdef BY_HAND
  measure("hoist", out, count, [&] { permute_narrow<<<count / 256, 256>>>(out, in, tokens, heads, lanes); });
  measure("hoist-coarsen-strided", out, count,
          [&] { permute_strided<<<count / 1024, 256>>>(out, in, tokens, heads, lanes); });
  measure("hoist-coarsen-wide", out, count,
          [&] { permute_wide<<<count / 1024, 256>>>(out, in, tokens, heads, lanes); });
#endif
}

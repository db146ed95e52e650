// Under a thousand threads, each a long serial sum of a costly independent term: bound by latency on an idle GPU.
//
// arguments: 43 601
// arguments: 32 512
// arguments: 1 3
// applied: spread in potential: compute the terms
#include "../shape.cuh"

struct Point { float x, y, z; };

__global__ void potential(float *out, const Point *probes, const Point *sources, const float *charges, int probe_count,
                          int source_count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= probe_count) return;
  float sum = 0;
  for (int j = 0; j < source_count; j++) {
    float dx = probes[i].x - sources[j].x, dy = probes[i].y - sources[j].y, dz = probes[i].z - sources[j].z;
    float square = dx * dx + dy * dy + dz * dz + 0.01f, inverse = rsqrtf(square);
    sum += charges[j] * (expf(-square * inverse) * inverse);
  }
  out[i] = sum;
}

#ifdef BY_HAND
// The part of a turn that does not depend on the sum, contracted as in the original. The product with the charge is
// not in it: the original fuses that into the addition, so whoever adds needs both factors.
__device__ float falloff(Point probe, Point source) {
  float dx = probe.x - source.x, dy = probe.y - source.y, dz = probe.z - source.z;
  float square = fmaf(dz, dz, fmaf(dx, dx, __fmul_rn(dy, dy))) + 0.01f, inverse = rsqrtf(square);
  return expf(-square * inverse) * inverse;
}

// One warp a block. Sixteen independent terms are in the pipeline together, and are then added in order.
__global__ __launch_bounds__(32, 1) void potential_unrolled(float *out, const Point *probes, const Point *sources,
                                                            const float *charges, int source_count) {
  int i = blockIdx.x * 32 + threadIdx.x;
  Point probe = probes[i];
  float sum = 0;
  for (int first = 0; first < source_count; first += 16) {
    float terms[16];
#pragma unroll
    for (int item = 0; item < 16; item++) terms[item] = falloff(probe, sources[first + item]);
    for (int item = 0; item < 16; item++) sum = fmaf(charges[first + item], terms[item], sum);
  }
  out[i] = sum;
}

// 256 turns of eight logical threads. The pitch keeps the consumers' 16-byte reads free of bank conflicts.
struct alignas(16) Batch {
  float charges[256], terms[8][260];

  __device__ void produce(int turn, const Point *probes, Point source, float charge) {
    charges[turn] = charge;
#pragma unroll
    for (int probe = 0; probe < 8; probe++) terms[probe][turn] = falloff(probes[probe], source);
  }
  __device__ float consume(int probe, float sum) const {
#pragma unroll
    for (int turn = 0; turn < 256; turn += 4) {
      float4 a = *(const float4 *)&charges[turn], b = *(const float4 *)&terms[probe][turn];
      sum = fmaf(a.w, b.w, fmaf(a.z, b.z, fmaf(a.y, b.y, fmaf(a.x, b.x, sum))));
    }
    return sum;
  }
};

// Eight logical threads a block. All 256 threads produce a turn each, and then eight of them add in order.
__global__ __launch_bounds__(256, 1) void potential_spread(float *out, const Point *probes, const Point *sources,
                                                           const float *charges, int source_count) {
  __shared__ Batch batch;
  int thread = threadIdx.x;
  Point own[8];
  for (int probe = 0; probe < 8; probe++) own[probe] = probes[blockIdx.x * 8 + probe];
  float sum = 0;
  for (int first = 0; first < source_count; first += 256) {
    batch.produce(thread, own, sources[first + thread], charges[first + thread]);
    __syncthreads();
    if (thread < 8) sum = batch.consume(thread, sum);
    __syncthreads();
  }
  if (thread < 8) out[blockIdx.x * 8 + thread] = sum;
}

// The consumers have a warp of their own, and add one batch while the producers fill the other.
__global__ __launch_bounds__(288, 1) void potential_overlapped(float *out, const Point *probes, const Point *sources,
                                                               const float *charges, int source_count) {
  __shared__ Batch batches[2];
  int thread = threadIdx.x, turn = thread - 32, steps = source_count / 256;
  Point own[8];
  for (int probe = 0; probe < 8; probe++) own[probe] = probes[blockIdx.x * 8 + probe];
  float sum = 0;
  for (int step = 0; step <= steps; step++) {
    int j = step * 256 + turn;
    if (turn >= 0 && step < steps) batches[step % 2].produce(turn, own, sources[j], charges[j]);
    if (thread < 8 && step > 0) sum = batches[(step - 1) % 2].consume(thread, sum);
    __syncthreads();
  }
  if (thread < 8) out[blockIdx.x * 8 + thread] = sum;
}
#endif

int main(int argc, char **argv) {
  int count = argument(argc, argv, 1, 960), source_count = argument(argc, argv, 2, 1 << 15);
  auto *probes = (Point *)filled<float>(count * 3, 1), *sources = (Point *)filled<float>(source_count * 3, 2);
  auto *charges = filled<float>(source_count, 3), *out = filled<float>(count, 4);
  measure("original", out, count,
          [&] { potential<<<(count + 255) / 256, 256>>>(out, probes, sources, charges, count, source_count); });
#ifdef BY_HAND
  measure("reblock", out, count,
          [&] { potential<<<count / 32, 32>>>(out, probes, sources, charges, count, source_count); });
  measure("reblock-unrolled", out, count,
          [&] { potential_unrolled<<<count / 32, 32>>>(out, probes, sources, charges, source_count); });
  measure("spread", out, count,
          [&] { potential_spread<<<count / 8, 256>>>(out, probes, sources, charges, source_count); });
  measure("spread-overlapped", out, count,
          [&] { potential_overlapped<<<count / 8, 288>>>(out, probes, sources, charges, source_count); });
#endif
}

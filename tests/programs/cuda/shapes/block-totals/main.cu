// A tree sum in shared memory, one element a thread: bound by a barrier at each level and too few bytes in flight.
//
// arguments: 5003
// arguments: 16384
// arguments: 1
#include "../shape.cuh"

// applied: coarsen in block_totals: the work of 8 blocks
__global__ void block_totals(float *totals, const float *in, int count) {
  __shared__ float partial[256];
  int thread = threadIdx.x, i = blockIdx.x * blockDim.x + thread;
  partial[thread] = i < count ? in[i] * in[i] : 0;
  __syncthreads();
  for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] += partial[thread + stride];
    __syncthreads();
  }
  if (thread == 0) totals[blockIdx.x] = partial[0];
}

#ifdef BY_HAND
// The original rounds each square on its way through shared memory, so it must not fuse with the first addition.
__device__ float square(float value) { return __fmul_rn(value, value); }

// Four logical threads of one block a thread. Each stretch between barriers becomes a loop over them.
__global__ void block_totals_threads(float *totals, const float *__restrict__ in) {
  __shared__ float partial[256];
  int thread = threadIdx.x;
  for (int item = 0; item < 4; item++) partial[thread + item * 64] = square(in[blockIdx.x * 256 + thread + item * 64]);
  __syncthreads();
#pragma unroll
  for (int stride = 128; stride > 0; stride /= 2) {
    for (int item = 0; item < 4; item++) {
      int logical = thread + item * 64;
      if (item * 64 < stride && logical < stride) partial[logical] += partial[logical + stride];
    }
    __syncthreads();
  }
  if (thread == 0) totals[blockIdx.x] = partial[0];
}

// The same logical thread of eight blocks a thread. Each block has its own shared array, and they share the barriers.
__global__ void block_totals_blocks(float *totals, const float *__restrict__ in) {
  __shared__ float partial[8][256];
  int thread = threadIdx.x, first = blockIdx.x * 8;
  for (int item = 0; item < 8; item++) partial[item][thread] = square(in[(first + item) * 256 + thread]);
  __syncthreads();
#pragma unroll
  for (int stride = 128; stride > 0; stride /= 2) {
    if (thread < stride)
      for (int item = 0; item < 8; item++) partial[item][thread] += partial[item][thread + stride];
    __syncthreads();
  }
  if (thread == 0)
    for (int item = 0; item < 8; item++) totals[first + item] = partial[item][0];
}

// A logical block as one warp, with eight logical threads a lane. Its barriers become barriers of the warp.
__global__ void block_totals_warp(float *totals, const float *__restrict__ in) {
  __shared__ float copies[8][256];
  int lane = threadIdx.x % 32, block = blockIdx.x * 8 + threadIdx.x / 32;
  float *partial = copies[threadIdx.x / 32];
  for (int item = 0; item < 8; item++) partial[lane + item * 32] = square(in[block * 256 + lane + item * 32]);
  __syncwarp();
#pragma unroll
  for (int stride = 128; stride > 0; stride /= 2) {
    for (int item = 0; item < 8; item++) {
      int logical = lane + item * 32;
      if (logical < stride) partial[logical] += partial[logical + stride];
    }
    __syncwarp();
  }
  if (lane == 0) totals[block] = partial[0];
}

// The same with the shared array in registers: element `lane + 32 * item` is that lane's `partial[item]`.
// Strides of 32 and more stay within a lane, and the smaller ones are shuffles.
__global__ void block_totals_registers(float *totals, const float *__restrict__ in) {
  int lane = threadIdx.x % 32, block = blockIdx.x * 8 + threadIdx.x / 32;
  float partial[8];
  for (int item = 0; item < 8; item++) partial[item] = square(in[block * 256 + lane + item * 32]);
#pragma unroll
  for (int stride = 4; stride > 0; stride /= 2)
    for (int item = 0; item < stride; item++) partial[item] += partial[item + stride];
  for (int stride = 16; stride > 0; stride /= 2) {
    float other = __shfl_down_sync(~0u, partial[0], stride);
    if (lane < stride) partial[0] += other;
  }
  if (lane == 0) totals[block] = partial[0];
}
#endif

int main(int argc, char **argv) {
  int count = argument(argc, argv, 1, 3 << 24), blocks = (count + 255) / 256;
  auto *in = filled<float>(count, 1), *totals = filled<float>(blocks, 2);
  measure("original", totals, blocks, [&] { block_totals<<<blocks, 256>>>(totals, in, count); });
#ifdef BY_HAND
  measure("coarsen-threads", totals, blocks, [&] { block_totals_threads<<<blocks, 64>>>(totals, in); });
  measure("coarsen-blocks", totals, blocks, [&] { block_totals_blocks<<<blocks / 8, 256>>>(totals, in); });
  measure("coarsen-warp", totals, blocks, [&] { block_totals_warp<<<blocks / 8, 256>>>(totals, in); });
  measure("coarsen-warp-registers", totals, blocks, [&] { block_totals_registers<<<blocks / 8, 256>>>(totals, in); });
#endif
}

// Kernels whose counts can be worked out by hand. `tests/cases/counts/checks.rs` has those counts.
#include <cuda_pipeline.h>

extern "C" {

__global__ void coalesced(float *out, const float *in) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i];
}

// Each lane has a cache line of its own, and all use one bank. Every block reads the same lines.
__global__ void strided(float *out, const float *in) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = in[threadIdx.x * 32];
}

__global__ void transposed(float *out) {
  __shared__ float tile[32][32];
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// Eight lanes have each of four addresses in one line.
__global__ void contended(int *counters) { atomicAdd(&counters[threadIdx.x % 4], threadIdx.x); }

__global__ void independent_loads(int *out, const int *in) {
  out[threadIdx.x] = in[threadIdx.x] + in[threadIdx.x + 32] + in[threadIdx.x + 64] + in[threadIdx.x + 96];
}

__global__ void dependent_loads(int *out, const int *in) {
  out[threadIdx.x] = in[in[in[in[threadIdx.x] + 32] + 64] + 96];
}

// No load may pass the store before it.
__global__ void aliased_loads(int *out, const int *in) {
  for (int i = 0; i < 128; i += 32) out[threadIdx.x + i] = in[threadIdx.x + i] + 1;
}

__global__ void asynchronous_copies(int *out, const int *in) {
  __shared__ int tile[128];
  for (int i = 0; i < 128; i += 32) __pipeline_memcpy_async(&tile[threadIdx.x + i], &in[threadIdx.x + i], 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  out[threadIdx.x] = tile[threadIdx.x * 4];
}

// Five blocks' shared memory fits in a multiprocessor.
__global__ void roomy(float *out) { out[0] = 0; }
}

int main() {
  float *out, *in;
  cudaMalloc(&out, 1000 * 256 * sizeof(float));
  cudaMalloc(&in, 1000 * 256 * sizeof(float));
  cudaMemset(in, 0, 1000 * 256 * sizeof(float));
  coalesced<<<1000, 256>>>(out, in);
  strided<<<10, 32>>>(out, in);
  transposed<<<1, dim3(32, 32)>>>(out);
  contended<<<10, 64>>>((int *)out);
  independent_loads<<<1, 32>>>((int *)out, (int *)in);
  dependent_loads<<<1, 32>>>((int *)out, (int *)in);
  aliased_loads<<<1, 32>>>((int *)out, (int *)in);
  asynchronous_copies<<<1, 32>>>((int *)out, (int *)in);
  cudaMemset(out, 0, sizeof(float));
  roomy<<<1000, 64, 40 << 10>>>(out);
  return cudaDeviceSynchronize();
}

// Catches putting off an atomic past an access that sees it, making threads that had left wait at a new barrier,
// touching places that the original leaves alone, and dropping an addition of zero that changes a sign.
// targets: cuda hip
// applied: atomics in leave_early: by warp
// not-applied: atomics in leave_early: shared memory
// applied: atomics in leave_together: in shared memory
// declined: atomics in read_after_barrier: another access
// declined: atomics in add_and_flip: different kinds
// applied: atomics in few_of_many_bins: in shared memory
// applied: atomics in add_zeros: add zero
// runs: leave_early*_hetlink
// runs: few_of_many_bins*_hetlink
#include "../../helpers.h"

// The threads that return must not be counted at the barrier that the others reach.
__global__ void leave_early(int *total, const int *values, int live) {
  __shared__ int tile[96];
  tile[threadIdx.x] = values[thread_index()];
  atomicAdd(total, tile[threadIdx.x]);
  if (threadIdx.x >= live) return;
  __syncthreads();
  atomicAdd(total, tile[live - 1 - threadIdx.x] * threadIdx.x);
}

__global__ void leave_together(int *total, const int *values, int live_blocks) {
  __shared__ int tile[96];
  if (blockIdx.x >= live_blocks) return;
  tile[threadIdx.x] = values[thread_index()];
  __syncthreads();
  atomicAdd(total, tile[95 - threadIdx.x] * threadIdx.x);
}

// It is launched with one block.
__global__ void read_after_barrier(int *cells, const int *values) {
  atomicAdd(cells, values[threadIdx.x]);
  __syncthreads();
  cells[1 + threadIdx.x] = cells[0];
}

// Each thread has its own cell, so the order of its updates decides the result.
__global__ void add_and_flip(int *cells, const int *values) {
  int i = thread_index();
  atomicAdd(&cells[values[i] - 1], i);
  atomicXor(&cells[values[i] - 1], i * 5);
}

// The index could reach 255, but the allocation ends after three bins.
__global__ void few_of_many_bins(int *bins, const unsigned char *keys) {
  atomicMax(&bins[keys[thread_index() % 3]], thread_index());
}

__global__ void add_zeros(float *sum, const float *terms) {
  atomicAdd(sum, terms[0] > threadIdx.x ? terms[0] : 0.0f);
}

int main() {
  int *total = sequence(1), *values = sequence(480), *cells = sequence(480), *bins = sequence(3);
  leave_early<<<5, 96>>>(total, values, opaque(41));
  show("early", total, 1);
  leave_together<<<5, 96>>>(total, values, opaque(3));
  show("together", total, 1);
  read_after_barrier<<<1, 96>>>(cells, values);
  show("read", cells, 97);
  add_and_flip<<<5, 96>>>(cells, values);
  show("flipped", cells, 480);
  few_of_many_bins<<<5, 96>>>(bins, sequence<unsigned char>(3, 0));
  show("bins", bins, 3);

  float *sum = sequence<float>(1), negative_zero = -0.0f;
  CHECK(cudaMemcpy(sum, &negative_zero, sizeof(float), cudaMemcpyHostToDevice));
  add_zeros<<<2, 40>>>(sum, sequence<float>(1, 0));
  show("bits of the sum", (unsigned *)sum, 1);
}

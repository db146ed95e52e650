// Catches moving threads whose atomics each commute with their like, but show the order in another way: beside atomics
// of another kind, by publishing the thread's stores, or by being atomic only within a block.
// targets: cuda hip
// declined: reblock in flip_and_cap: different kinds
// declined: reblock in two_widths: different kinds
// applied: atomics in range: in a register
// applied: atomics in two_buffers: in a register
// applied: reblock in two_variables
// declined: spread in publish: fences
// declined: reblock in count_in_block
#include "../../helpers.h"

// Each thread has its own cell here, so the program has one result.
__global__ void flip_and_cap(int *cells, const int *places) {
  int i = thread_index();
  atomicXor(&cells[places[i] - 1], i * 5);
  atomicMin(&cells[places[i] - 1], 300);
}

__global__ void two_widths(unsigned long long *cells, const int *places) {
  int i = thread_index();
  atomicAdd(&cells[places[i] - 1], 0xffffffffull);
  atomicAdd((unsigned *)&cells[places[i] - 1], 0xfffffff0u);
}

__global__ void range(int *ends, const int *values) {
  atomicMin(&ends[0], values[thread_index()] - 9);
  atomicMax(&ends[1], values[thread_index()]);
}

__global__ void two_buffers(int *least, unsigned long long *total, const float *values) {
  atomicMin(least, -(int)values[thread_index()]);
  atomicAdd(total, (unsigned long long)values[thread_index()] << 30);
}

__device__ int least, greatest;

__global__ void two_variables(const int *values) {
  atomicMin(&least, -values[thread_index()]);
  atomicMax(&greatest, values[thread_index()]);
}

__global__ void read_variables(int *out) { out[0] = least, out[1] = greatest; }

// Whoever sees a flag may read the whole row.
__global__ void publish(int *rows, short *flags, int n) {
  int i = thread_index();
  for (int j = 0; j < n; j++) rows[i * n + j] = i - j;
  __atomic_fetch_add(&flags[i], 1, __ATOMIC_RELEASE);
}

__global__ void count_in_block(int *counts, const int *values) {
#ifdef __HIP__
  __scoped_atomic_fetch_add(&counts[blockIdx.x], values[thread_index()], __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
#else
  atomicAdd_block(&counts[blockIdx.x], values[thread_index()]);
#endif
}

int main() {
  constexpr int blocks = 5, threads = 40, n = blocks * threads;
  int *values = sequence(n), *cells = sequence(n);
  auto *wide = sequence<unsigned long long>(n);
  flip_and_cap<<<blocks, threads>>>(cells, values);
  show("capped", cells, n);
  two_widths<<<blocks, threads>>>(wide, values);
  show("widths", wide, n);
  range<<<blocks, threads>>>(cells, values);
  show("range", cells, 2);
  two_buffers<<<blocks, threads>>>(cells, wide, sequence<float>(n));
  show("least", cells, 1);
  show("total", wide, 1);
  two_variables<<<blocks, threads>>>(values);
  read_variables<<<1, 1>>>(cells);
  show("variables", cells, 2);
  short *flags = sequence<short>(10);
  publish<<<2, 5>>>(cells, flags, opaque(20));
  show("rows", cells, n);
  show("flags", flags, 10);
  count_in_block<<<blocks, threads>>>(cells, values);
  show("counts", cells, blocks);
}

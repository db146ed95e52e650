// Kernels that go wrong if what their items need is simply copied: a barrier, shared memory, or a chain of indices.
// targets: cuda hip
#include "../../helpers.h"

struct alignas(16) Offsets {
  int of_block[16];
};

// Neighbouring blocks' offsets could be one wide load, for the threads that have all their items. Those must still wait
// at the same barrier as the others.
// applied: coarsen in add_offset: the work of 8 blocks
__global__ void add_offset(int *data, Offsets offsets, int count) {
  __shared__ int first;
  int i = thread_index();
  if (i >= count) return;
  if (threadIdx.x == 0) first = data[i];
  __syncthreads();
  data[i] += first + offsets.of_block[blockIdx.x];
}

// The gaps between eight copies would be more than a kernel may have.
// declined: coarsen in mirror: its shared memory needs an unusual alignment
__global__ void mirror(int *data, int count) {
  alignas(8192) __shared__ int row[64];
  int i = thread_index();
  row[threadIdx.x] = i < count ? data[i] : 0;
  __syncthreads();
  if (i < count) data[i] = row[63 - threadIdx.x];
}

// Whether each index wraps round depends on whether each of those before it did.
// applied: coarsen in random_walk
__global__ void random_walk(int *data, const int *table, int count) {
  int i = thread_index(), sum = 0;
  if (i >= count) return;
  unsigned state = i;
#pragma unroll
  for (int step = 0; step < 20; step++) {
    state = (state * 6 + 2) >> 1;
    sum += table[state & 255];
  }
  data[i] += state < 256 ? table[state] : sum;
}

int main() {
  const int counts[] = {501, 1000};
  for (int size = 0; size < opaque(2); size++) {
    int count = counts[size], blocks = (count + 63) / 64, *data = sequence(count);
    add_offset<<<blocks, 64>>>(data, Offsets{{1, 2, 3, 4, 5, 6, 7, 8, 9}}, count);
    show("add_offset", data, count);
    mirror<<<blocks, 64>>>(data, count);
    show("mirror", data, count);
    random_walk<<<blocks, 64>>>(data, sequence(256), count);
    show("random_walk", data, count);
  }
}

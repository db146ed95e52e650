// Catches moving accesses across `__syncthreads`. A `noalias` parameter lets LLVM do that, as the barrier is not
// given the pointer, although other threads read and write the buffer in between.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"

__global__ void broadcast(int *out, int *mailbox, int rounds) {
  for (int round = 0; round < rounds; round++) {
    if (threadIdx.x == round) *mailbox = 100 * round + 7;
    __syncthreads();
    out[threadIdx.x] += *mailbox;
    __syncthreads();
  }
}

// The first store looks dead, and the last load looks redundant.
__global__ void ask_neighbour(int *out, int *cells) {
  int self = threadIdx.x, neighbour = self ^ 1;
  cells[self] = self;
  __syncthreads();
  cells[neighbour] *= 3;
  __syncthreads();
  out[self] = cells[self];
  cells[self] = 0;
}

__global__ void reverse_in_shared_memory(int *out, const int *in) {
  __shared__ int tile[64];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}

int main() {
  int *out = sequence(64), *cells = sequence(64);
  broadcast<<<1, 64>>>(out, cells, opaque(5));
  show("broadcast", out, 64);
  ask_neighbour<<<1, 64>>>(out, cells);
  show("neighbour", out, 64);
  reverse_in_shared_memory<<<1, 64>>>(out, out);
  show("reversed in place", out, 64);
}

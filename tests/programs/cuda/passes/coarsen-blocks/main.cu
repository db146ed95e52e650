// One block does several blocks' work. Each keeps its own shared memory, and they share the barriers.
// targets: cuda hip
#include "../../helpers.h"

__device__ int from_other_lane(int value, int distance) {
#ifdef __HIP__
  return __builtin_amdgcn_ds_bpermute((threadIdx.x ^ distance) * 4, value);
#else
  return __shfl_xor_sync(~0u, value, distance);
#endif
}

// applied: coarsen in tree_sum: the work of 8 blocks
__global__ void tree_sum(int *totals, const int *in, int count) {
  __shared__ int partial[64];
  int thread = threadIdx.x, i = thread_index();
  partial[thread] = i < count ? in[i] : 0;
  __syncthreads();
  for (int stride = blockDim.x / 2; stride > 0; stride /= 2) {
    if (thread < stride) partial[thread] += partial[thread + stride];
    __syncthreads();
  }
  if (thread == 0) totals[blockIdx.x] = partial[0] + partial[1];
}

// applied: coarsen in warp_sum: blocks
__global__ void warp_sum(int *out, const int *in, int count) {
  int i = thread_index(), sum = i < count ? in[i] : 0;
  for (int distance = 16; distance > 0; distance /= 2) sum += from_other_lane(sum, distance);
  if (i < count) out[i] = sum;
}

// Some threads return before the barrier, for some of their items.
// applied: coarsen in from_first: blocks
__global__ void from_first(int *data, int count) {
  __shared__ int first;
  int i = thread_index();
  if (i >= count) return;
  if (threadIdx.x == 0) first = data[i];
  __syncthreads();
  data[i] += first;
}

// declined: coarsen in rotate: its blocks may reach different barriers
__global__ void rotate(int *data, int count) {
  __shared__ int ring[64];
  int i = thread_index(), value = i < count ? data[i] : 0;
  for (unsigned turn = 0; turn < blockIdx.x % 3; turn++) {
    ring[threadIdx.x] = value;
    __syncthreads();
    value += ring[(threadIdx.x + 1) % 64];
    __syncthreads();
  }
  if (i < count) data[i] = value;
}

// declined: coarsen in odd_blocks: its blocks may reach different warp operations
__global__ void odd_blocks(int *data, int count) {
  int i = thread_index(), value = i < count ? data[i] : 0;
  if (blockIdx.x % 2) value += from_other_lane(value, 1);
  if (i < count) data[i] = value;
}

// Both names are for the memory that the launch asks for. The last launch asks for too much to be coarsened.
// applied: coarsen in mirror: blocks
__global__ void mirror(int *data, int start, int count) {
  extern __shared__ int row[], same_row[];
  int i = thread_index();
  row[start + threadIdx.x] = i < count ? data[i] : 0;
  __syncthreads();
  if (i < count) data[i] = same_row[start + 63 - threadIdx.x];
}

int main() {
  const int counts[] = {1, 1237, 1024};
  for (int size = 0; size < opaque(3); size++) {
    int count = counts[size], blocks = (count + 63) / 64;
    int *in = sequence(count), *data = sequence(count), *totals = sequence(blocks);
    tree_sum<<<blocks, 64>>>(totals, in, count);
    show("tree_sum", totals, blocks);
    warp_sum<<<blocks, 64>>>(data, in, count);
    show("warp_sum", data, count);
    from_first<<<blocks, 64>>>(data, count);
    show("from_first", data, count);
    rotate<<<blocks, 64>>>(data, count);
    odd_blocks<<<blocks, 64>>>(data, count);
    int start = size * 120;
    mirror<<<blocks, 64, (start + 64) * sizeof(int)>>>(data, start, count);
    show("the rest", data, count);
  }
}

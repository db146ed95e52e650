// Kernels that use each kind of thing that a GPU's module can hold.
// It is compiled once for each FILE, 0 and 1, as CUDA or as HIP.
#include "gpu.h"

extern __device__ int total;
extern __constant__ int weights[4];
extern __device__ int (*chosen)(int);
__device__ int in_first_file(int);

template <class Number> __device__ __attribute__((noinline)) Number reversed(Number own) {
  __shared__ Number all[64];
  all[THREAD] = own;
  BARRIER;
  return all[63 - THREAD];
}

template <int> __global__ void through_shared(int *out) { out[THREAD] = reversed(out[THREAD]); }
template <int> __global__ void through_dynamic_shared(int *out) {
  extern __shared__ int all[];
  all[THREAD] = out[THREAD];
  BARRIER;
  out[THREAD] = all[THREAD ^ 1];
}
template <int> __global__ void with_variables(int *out) { total += out[THREAD] * weights[THREAD % 4]; }
template <int> __global__ void with_table(int *out) { out[THREAD] = "a table of letters"[out[THREAD]]; }
template <int> __global__ void with_call(int *out) { out[THREAD] = in_first_file(out[THREAD]); }
template <int> __global__ void with_pointer(int *out) { out[THREAD] = chosen(out[THREAD]); }
template <int> __global__ void with_divisor(int *out, int divisor) { out[THREAD] /= divisor; }

// Enough launches for the host to be split too.
template <int File, int Count> __attribute__((noinline)) void launch_again(int *out) {
  with_table<File><<<Count, 64>>>(out);
  if constexpr (Count > 1)
    launch_again<File, Count - 1>(out);
}

template <int File> void launch_all(int *out) {
  through_shared<File><<<1, 64>>>(out);
  through_dynamic_shared<File><<<1, 64, 256>>>(out);
  with_variables<File><<<1, 64>>>(out);
  launch_again<File, 32>(out);
  with_call<File><<<1, 64>>>(out);
  with_pointer<File><<<1, 64>>>(out);
  with_divisor<File><<<1, 64>>>(out, DIVISOR);
}

#if FILE == 0
__device__ int total;
__constant__ int weights[4] = {1, 2, 3, 4};
__device__ static int doubled(int number) { return 2 * number; }
__device__ int (*chosen)(int) = doubled;
__device__ __attribute__((noinline)) int in_first_file(int number) { return number * number; }
void second(int *out);

int main(int, char **words) {
  launch_all<0>((int *)words);
  second((int *)words);
}
#else
void second(int *out) { launch_all<1>(out); }
#endif

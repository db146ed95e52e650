// Small conveniences for the CUDA cases. Every case is a complete program that also runs on a real GPU.
#pragma once

#ifdef __HIP__
#include "cuda_on_hip.h"
#endif

#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                \
  do {                                                             \
    cudaError_t error = (call);                                    \
    if (error != cudaSuccess) {                                    \
      printf("line %d: %s failed (%d)\n", __LINE__, #call, error); \
      exit(1);                                                     \
    }                                                              \
  } while (0)

// Returns `value`, in a way that no optimiser can see through.
template <typename T> T opaque(T value) {
  volatile T hidden = value;
  return hidden;
}

// Fills device memory with first, first + 1, and so on.
template <typename T> void fill(T *device, int count, int first) {
  T *host = static_cast<T *>(malloc(count * sizeof(T)));
  for (int i = 0; i < count; i++) host[i] = first + i;
  CHECK(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
  free(host);
}

// Allocates device memory, and fills it.
template <typename T = int> T *sequence(int count, int first = 1) {
  T *device;
  CHECK(cudaMalloc((void **)&device, count * sizeof(T)));
  fill(device, count, first);
  return device;
}

// Prints the first few elements and a checksum of them all, after checking that every launch so far has worked.
template <typename T> void show(const char *label, const T *device, int count) {
  CHECK(cudaGetLastError());
  T *host = static_cast<T *>(malloc(count * sizeof(T)));
  CHECK(cudaMemcpy(host, device, count * sizeof(T), cudaMemcpyDeviceToHost));
  unsigned checksum = 0;
  printf("%s:", label);
  for (int i = 0; i < count; i++) {
    if (i < 4) printf(" %lld", (long long)host[i]);
    checksum = checksum * 31 + (long long)host[i];
  }
  printf(" (checksum %08x)\n", checksum);
  free(host);
}

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

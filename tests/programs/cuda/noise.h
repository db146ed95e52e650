// Buffers of pseudo-random numbers, and checksums of their bits, for cases in which any change of order must show.
#pragma once

#include "helpers.h"

// Allocates device memory, and fills it with integers from 0 to 99, or with fractions from 0.5 to 1.5.
template <typename T = float> T *noise(int count, unsigned seed) {
  T *host = static_cast<T *>(malloc(count * sizeof(T))), *device;
  for (int i = 0; i < count; i++) {
    seed = seed * 1664525u + 1013904223u;
    host[i] = T(0.5) == T(0) ? T((seed >> 8) % 100) : T(0.5 + (seed >> 8) / double(1 << 24));
  }
  CHECK(cudaMalloc((void **)&device, count * sizeof(T)));
  CHECK(cudaMemcpy(device, host, count * sizeof(T), cudaMemcpyHostToDevice));
  free(host);
  return device;
}

template <typename T> void show_bits(const char *label, const T *device, int count) {
  show(label, reinterpret_cast<const unsigned char *>(device), count * sizeof(T));
}

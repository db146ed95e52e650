// A buffer has a copy in the memory of a CUDA or HIP device.
#include "device.h"

#include "buffers.h"
#include "streams.h"

#define DEVICE_VARIABLE(type, name, value) \
  static __device__ type name = value;     \
  template <typename T> __global__ void set_##name(T next) { name = next; }
#define SET_ON_DEVICE(name, ...) set_##name<<<1, 1>>>(__VA_ARGS__);
#define WHILE_MAPPED(host)

template <typename T> void upload(T *device, T *host) {
  cudaMemcpy(device, host, ALLOCATED * sizeof(T), cudaMemcpyHostToDevice);
}

template <typename T> void download(T *host, T *device) {
  cudaMemcpy(host, device, ALLOCATED * sizeof(T), cudaMemcpyDeviceToHost);
}

template <typename T> T *copy_on_device(T *host, bool) {
  T *device;
  cudaMalloc((void **)&device, ALLOCATED * sizeof(T));
  upload(device, host);
  return device;
}

template <typename T> T element_on_device(T *, T *device, int index) {
  T element = 0;
  cudaMemcpy(&element, device + index, sizeof element, cudaMemcpyDeviceToHost);
  return element;
}

static __global__ void post(u64 *mailbox, u64 bits) { *mailbox = bits; }

static u64 *mailbox;

// Returns `wanted`, which a kernel writes and a copy then puts over `initial`.
template <typename T> T read_back(T initial, T wanted) {
  if (!mailbox)
    cudaMalloc((void **)&mailbox, sizeof *mailbox);
  post<<<1, 1>>>(mailbox, wanted);
  cudaMemcpy(&initial, mailbox, sizeof initial, cudaMemcpyDeviceToHost);
  return initial;
}

template <typename T> NOINLINE void release(T *host, T *device) {
  if (cudaGetLastError() != cudaSuccess)
    abort();
  cudaFree(device);
  free(host);
}

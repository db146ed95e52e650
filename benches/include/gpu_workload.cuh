// What every CUDA benchmark program needs: checked calls, device buffers, and a timer for kernels.
#pragma once

#include "workload.h"

#include <vector>

#define CHECK(call)                                                                                                    \
  do {                                                                                                                 \
    cudaError_t error = (call);                                                                                        \
    if (error != cudaSuccess) {                                                                                        \
      fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, cudaGetErrorString(error));                                   \
      exit(1);                                                                                                         \
    }                                                                                                                  \
  } while (0)

template <typename Element> class DeviceBuffer {
public:
  explicit DeviceBuffer(const std::vector<Element> &contents) : count_(contents.size()) {
    CHECK(cudaMalloc(&data_, bytes()));
    CHECK(cudaMemcpy(data_, contents.data(), bytes(), cudaMemcpyHostToDevice));
  }
  explicit DeviceBuffer(size_t count) : DeviceBuffer(std::vector<Element>(count)) {}
  DeviceBuffer(const DeviceBuffer &) = delete;
  DeviceBuffer &operator=(const DeviceBuffer &) = delete;
  ~DeviceBuffer() { cudaFree(data_); }

  Element *data() const { return data_; }

  void print_checksum() const {
    std::vector<Element> contents(count_);
    CHECK(cudaMemcpy(contents.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    ::print_checksum(contents.data(), bytes());
  }

private:
  size_t bytes() const { return count_ * sizeof(Element); }

  Element *data_;
  size_t count_;
};

inline std::vector<float> random_floats(size_t count) {
  std::vector<float> values(count);
  fill_random(values.data(), count);
  return values;
}

inline int blocks_for(int items, int block_size) { return (items + block_size - 1) / block_size; }

// Calls `launch` once to load its kernels, and then `repeats` times between two events. The time goes to stderr.
template <typename Launch> void time_kernels(int repeats, Launch launch) {
  cudaEvent_t start, stop;
  CHECK(cudaEventCreate(&start));
  CHECK(cudaEventCreate(&stop));
  launch();

  CHECK(cudaEventRecord(start));
  for (int repeat = 0; repeat < repeats; repeat++)
    launch();
  CHECK(cudaEventRecord(stop));
  CHECK(cudaEventSynchronize(stop));
  CHECK(cudaGetLastError());

  float milliseconds;
  CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
  fprintf(stderr, "kernel milliseconds: %f\n", milliseconds);
}

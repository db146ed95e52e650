// A stand-in for the CUDA driver and runtime, and for HIP's, that runs retargeted kernels on the CPU.
// It serves one host thread, and finishes each launch before returning. Its devices differ only in their variables.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <optional>

namespace mock {

// What `retarget/kernel.rs` emits for each kernel, under the symbol `<kernel>.descriptor`.
struct KernelDescriptor {
  void (*run_thread)(void **arguments);
  unsigned max_threads;
  uint3 required_block;  // All zeroes if any shape will do.
  size_t parameter_count;
  size_t parameter_sizes[];
};

struct Kernel {
  const char *symbol;
  const KernelDescriptor *descriptor;
  size_t max_dynamic_shared_bytes = 48 * 1024;
};

struct Range {
  char *start;
  size_t size;

  bool contains(const void *address) const { return address >= start && address < start + size; }
};

// Makes `error` the one that cudaGetLastError reports next, and returns it.
cudaError_t fail(cudaError_t error);

// Ends the program because a kernel did something that is undefined on a GPU.
[[noreturn]] void reject(const char *reason);

Kernel *find_kernel(const void *host_handle);
void add_to_every_device(Range variable);
std::optional<Range> find_variable(const void *device_address);
std::optional<Range> find_allocation(const void *device_address);
bool is_on_heap(const void *address);
bool is_on_thread_stack(const void *address);

// Records a launch in a graph if the stream is capturing, and says whether it did.
bool capture_launch(cudaStream_t stream, const cudaKernelNodeParams &launch);
void run_grid(const Kernel &kernel, dim3 grid, dim3 block, void **arguments);
void forget_accesses();

}  // namespace mock

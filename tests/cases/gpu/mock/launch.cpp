// Launches, the limits that a GPU puts on them, and the last error.

#include <cstdio>
#include <cstdlib>
#include <tuple>
#include <utility>
#include <vector>

#include "mock.h"

namespace {

cudaError_t last_error = cudaSuccess;
std::vector<std::tuple<dim3, dim3, size_t, cudaStream_t>> configurations;

uint64_t volume(dim3 shape) { return uint64_t(shape.x) * shape.y * shape.z; }

bool can_launch(const mock::Kernel &kernel, dim3 grid, dim3 block, size_t shared_bytes) {
  uint3 required = kernel.descriptor->required_block;
  bool has_shape = required.x == 0 || (block.x == required.x && block.y == required.y && block.z == required.z);
  return has_shape && volume(grid) > 0 && volume(block) > 0 && volume(block) <= kernel.descriptor->max_threads &&
         shared_bytes <= kernel.max_dynamic_shared_bytes;
}

}  // namespace

cudaError_t mock::fail(cudaError_t error) { return last_error = error; }

void mock::reject(const char *reason) {
  std::fprintf(stderr, "rejected by the mock GPU: %s\n", reason);
  std::_Exit(EXIT_FAILURE);
}

cudaError_t cudaPeekAtLastError() { return last_error; }
cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }
cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

extern "C" cudaError_t __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, cudaStream_t stream) {
  configurations.emplace_back(grid, block, shared_bytes, stream);
  return cudaSuccess;
}

extern "C" cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, cudaStream_t *stream) {
  if (configurations.empty()) mock::reject("a launch configuration was popped but never pushed");
  std::tie(*grid, *block, *shared_bytes, *stream) = configurations.back();
  configurations.pop_back();
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *host_handle, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                             cudaStream_t stream) {
  mock::Kernel *kernel = mock::find_kernel(host_handle);
  if (!kernel) return mock::fail(cudaErrorInvalidDeviceFunction);
  if (!can_launch(*kernel, grid, block, shared_bytes)) return mock::fail(cudaErrorInvalidValue);
  if (mock::capture_launch(stream, {const_cast<void *>(host_handle), grid, block, unsigned(shared_bytes), arguments}))
    return cudaSuccess;

  std::fprintf(stderr, "Launching kernel %s\n", kernel->symbol);
  mock::forget_accesses();
  mock::run_grid(*kernel, grid, block, arguments);
  return cudaSuccess;
}

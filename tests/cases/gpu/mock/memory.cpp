// Device memory. As on a GPU, allocations are packed in 512-byte granules, and freed addresses are reused.

#include <cuda.h>

#include <cstring>
#include <map>

#include "mock.h"

namespace {

constexpr size_t granule = 512;
alignas(granule) char heap[64 << 20];
std::map<const void *, mock::Range> allocations;

size_t round_to_granules(size_t size) { return (size + granule - 1) / granule * granule; }

}  // namespace

bool mock::is_on_heap(const void *address) { return Range{heap, sizeof heap}.contains(address); }

std::optional<mock::Range> mock::find_allocation(const void *address) {
  for (auto &[start, range] : allocations)
    if (range.contains(address)) return range;
  return find_variable(address);
}

cudaError_t cudaMalloc(void **pointer, size_t size) {
  *pointer = nullptr;
  if (size == 0) return cudaSuccess;
  char *gap = heap;
  for (auto &[start, range] : allocations) {
    if (size <= size_t(range.start - gap)) break;
    gap = range.start + round_to_granules(range.size);
  }
  if (size > size_t(heap + sizeof heap - gap)) return mock::fail(cudaErrorMemoryAllocation);
  allocations[gap] = {gap, size};
  *pointer = std::memset(gap, 0xA5, size);
  return cudaSuccess;
}

cudaError_t cudaFree(void *pointer) {
  return !pointer || allocations.erase(pointer) ? cudaSuccess : mock::fail(cudaErrorInvalidValue);
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, cudaMemcpyKind) {
  std::memmove(to, from, size);
  return cudaSuccess;
}

cudaError_t cudaMemset(void *to, int byte, size_t size) {
  std::memset(to, byte, size);
  return cudaSuccess;
}

// Like the driver, this succeeds for a pointer that it does not know, and reports zeroes.
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **results, CUdeviceptr pointer) {
  mock::Range range = mock::find_allocation(reinterpret_cast<void *>(pointer)).value_or(mock::Range{});
  for (unsigned i = 0; i < count; i++) {
    switch (attributes[i]) {
      case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        *static_cast<unsigned *>(results[i]) = range.start ? CU_MEMORYTYPE_DEVICE : 0;
        break;
      case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: *static_cast<char **>(results[i]) = range.start; break;
      case CU_POINTER_ATTRIBUTE_RANGE_SIZE: *static_cast<size_t *>(results[i]) = range.size; break;
      default: mock::reject("the mock does not know this pointer attribute");
    }
  }
  return CUDA_SUCCESS;
}

// HIP's entry points, in terms of CUDA's.

#include "mock.h"

// Jumping to the CUDA function passes on every argument, whatever its signature.
#define SAME_AS_CUDA(prefix, name) \
  extern "C" [[gnu::naked]] void prefix##hip##name() { asm("jmp " #prefix "cuda" #name "@PLT"); }

SAME_AS_CUDA(__, RegisterFatBinary)
SAME_AS_CUDA(__, UnregisterFatBinary)
SAME_AS_CUDA(__, RegisterFunction)
SAME_AS_CUDA(__, RegisterVar)
SAME_AS_CUDA(__, PushCallConfiguration)
SAME_AS_CUDA(__, PopCallConfiguration)
SAME_AS_CUDA(, LaunchKernel)
SAME_AS_CUDA(, Malloc)
SAME_AS_CUDA(, Free)
SAME_AS_CUDA(, Memcpy)
SAME_AS_CUDA(, GetDevice)
SAME_AS_CUDA(, SetDevice)
SAME_AS_CUDA(, DeviceReset)
SAME_AS_CUDA(, MemcpyToSymbolAsync)
SAME_AS_CUDA(, StreamCreateWithFlags)
SAME_AS_CUDA(, StreamSynchronize)
SAME_AS_CUDA(, StreamDestroy)
SAME_AS_CUDA(, ThreadExchangeStreamCaptureMode)
SAME_AS_CUDA(, GetLastError)
SAME_AS_CUDA(, PeekAtLastError)
SAME_AS_CUDA(, StreamIsCapturing)
SAME_AS_CUDA(, FuncSetAttribute)

struct hipFuncAttributes {
  int binaryVersion, cacheModeCA;
  size_t constSizeBytes, localSizeBytes;
  int maxDynamicSharedSizeBytes, maxThreadsPerBlock, numRegs, preferredShmemCarveout, ptxVersion;
  size_t sharedSizeBytes;
};

extern "C" cudaError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *host_handle) {
  mock::Kernel *kernel = mock::find_kernel(host_handle);
  if (!kernel) return mock::fail(cudaErrorInvalidDeviceFunction);
  *attributes = {.maxDynamicSharedSizeBytes = int(kernel->max_dynamic_shared_bytes),
                 .maxThreadsPerBlock = int(kernel->descriptor->max_threads)};
  return cudaSuccess;
}

// Unlike CUDA's query, this one fails for an unknown pointer, and leaves the error for hipGetLastError.
extern "C" cudaError_t hipMemGetAddressRange(void **start, size_t *size, void *pointer) {
  auto range = mock::find_allocation(pointer);
  if (!range) return mock::fail(cudaErrorInvalidValue);
  *start = range->start;
  *size = range->size;
  return cudaSuccess;
}

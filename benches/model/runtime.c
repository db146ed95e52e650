// Stands in for the CUDA runtime. A launch runs nothing, but reads its kernel's sketch from the file `SYMBOL.sketch`.
// It prints the nanoseconds that the static model expects, and those that the model itself took.

#define _GNU_SOURCE
#include "model/compare.h"
#include <time.h>

enum { MAX_KERNELS = 32, MAX_SKETCH_BYTES = 1 << 16 };

struct dim3 {
  uint32_t x, y, z;
};

static struct kernel {
  const void *stub;
  const char *symbol;
} kernels[MAX_KERNELS], *kernels_end = kernels;

static struct dim3 pushed_grid, pushed_block;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static const struct sketch *read_sketch(const void *stub) {
  static alignas(struct sketch) char bytes[MAX_SKETCH_BYTES];
  const struct kernel *kernel = kernels;
  while (kernel->stub != stub)
    kernel++;
  char *name;
  FILE *file = asprintf(&name, "%s.sketch", kernel->symbol) < 0 ? nullptr : fopen(name, "r");
  if (!file || !fread(bytes, 1, sizeof bytes, file))
    abort();
  return (const struct sketch *)bytes;
}

int cudaLaunchKernel(const void *stub, struct dim3 grid, struct dim3 block, void **arguments, size_t shared, void *) {
  struct launch launch = {arguments, {grid.x, grid.y, grid.z, block.x, block.y, block.z}, shared};
  const struct sketch *sketch = read_sketch(stub);
  bool has_guessed = false;
  int64_t start = now();
  struct counts counts = count(sketch, &launch, LARGE_GUESS, &has_guessed);
  float time = expected_time(&counts);
  printf("%.0f %ld ", time, now() - start);
  return 0;
}

void __cudaRegisterFunction(void *, const void *stub, const char *symbol) {
  *kernels_end++ = (struct kernel){stub, symbol};
}

int __cudaPushCallConfiguration(struct dim3 grid, struct dim3 block) {
  pushed_grid = grid, pushed_block = block;
  return 0;
}

int __cudaPopCallConfiguration(struct dim3 *grid, struct dim3 *block, size_t *shared, void **stream) {
  *grid = pushed_grid, *block = pushed_block, *shared = 0, *stream = nullptr;
  return 0;
}

// The addresses are never used, but they are as far apart as real ones.
int cudaMalloc(uintptr_t *address, size_t size) {
  static uintptr_t next = UINT64_C(1) << 40;
  *address = next;
  next += (size + 255) & -256;
  return 0;
}

#define DOES_NOTHING(name) \
  long name() { return 0; }
DOES_NOTHING(__cudaRegisterFatBinary)
DOES_NOTHING(__cudaRegisterFatBinaryEnd)
DOES_NOTHING(__cudaUnregisterFatBinary)
DOES_NOTHING(cudaEventCreate)
DOES_NOTHING(cudaEventElapsedTime)
DOES_NOTHING(cudaEventRecord)
DOES_NOTHING(cudaEventSynchronize)
DOES_NOTHING(cudaGetErrorString)
DOES_NOTHING(cudaGetLastError)
DOES_NOTHING(cudaMemcpy)

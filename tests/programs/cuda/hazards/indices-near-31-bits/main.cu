// 64-bit indices that are sometimes just within 31 bits, sometimes just over, and sometimes negative.
// targets: cuda hip
#include "../../../edges.h"
#include "../../helpers.h"

constexpr int THREADS = 6;

template <typename T> __host__ __device__ T walk(T thread, T start, T step, T end, T width, T back) {
  T sum = (thread * step - back) % width;
  for (T i = start + thread; i < end; i += step) sum += (i / width * back + i % width) / (width + 2) + (i - back) / 7;
  return sum;
}

// applied: narrowing in walk_all<long>
// applied: narrowing in walk_all<unsigned long>
template <typename T> __global__ void walk_all(T *sums, T start, T step, T end, T width, T back) {
  T thread = (T)blockIdx.x * blockDim.x + threadIdx.x;
  sums[thread] = walk(thread, start, step, end, width, back);
}

// Mostly small, and often close to a power of two around 2^31.
static long extent() {
  return next_random() % 3 ? 1 + next_random() % 1000 : (1l << (27 + next_random() % 6)) + next_random() % 9 - 4;
}

template <typename T> void check(const char *name) {
  T *device = sequence<T>(THREADS), sums[THREADS];
  int wrong = 0;
  for (int round = 0; round < 400; round++) {
    bool starts_below_zero = T(-1) < 0 && round % 10 == 0;
    T start = starts_below_zero ? -extent() : extent(), step = extent(), width = extent(), back = extent() % (1 << 22);
    T end = start + step * (next_random() % 4) + next_random() % 3;
    walk_all<<<2, THREADS / 2>>>(device, start, step, end, width, back);
    CHECK(cudaMemcpy(sums, device, sizeof sums, cudaMemcpyDeviceToHost));
    for (int thread = 0; thread < THREADS; thread++) wrong += sums[thread] != walk<T>(thread, start, step, end, width, back);
  }
  printf("%s: %d wrong\n", name, wrong);
}

int main() { check<long>("long"), check<unsigned long>("unsigned long"); }

// What the programs for the remapping passes use.
#include "../../kernels/include/device.h"

template <typename T> __device__ T magnitude(T value) { return value < 0 ? -value : value; }

template <typename T> __device__ T scrambled(T value) {
  for (int round = 0; round < 3; round++)
    value = (value ^ value >> 7) * 0x9e3779b1u + round;
  return value;
}

template <typename T> __device__ NOINLINE T called(T value) { return value / 2; }

template <typename T> __device__ u32 bits_of(T value) { return T(0.5) ? u32(truncated(value)) : u32(value); }

#define ATOMIC(name, ...) \
  template <typename T, typename Operand> __device__ T atomic_##name(T *place, Operand operand) { return __VA_ARGS__; }

#ifdef __HIP__
#define COMMUTING(name, Name) \
  ATOMIC(name, __hip_atomic_fetch_##name(place, T(operand), __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT))
#else
#include <type_traits>

// CUDA's 64-bit atomics are for `long long`.
template <typename T> using Word = std::conditional_t<sizeof(T) == 8, unsigned long long, T>;
#define COMMUTING(name, Name) ATOMIC(name, atomic##Name((Word<T> *)place, Word<T>(operand)))
#endif

COMMUTING(add, Add) COMMUTING(min, Min) COMMUTING(max, Max) COMMUTING(and, And) COMMUTING(or, Or) COMMUTING(xor, Xor)
ATOMIC(sub, __atomic_fetch_sub(place, T(operand), __ATOMIC_RELAXED))

// How many blocks cover a range, with some more or fewer. A launch needs at least one.
__host__ __device__ inline int blocks_for(i64 count, int threads, int surplus) {
  i64 blocks = (count + threads - 1) / threads + surplus;
  return blocks > 1 ? blocks : 1;
}

template <typename T> struct Buffer {
  T *start;
  int length;
};

template <typename T> void random_numbers(T *values, int count, u64 seed) { fill(values, count, seed); }

template <typename T> void zeroes(T *values, int count, u64) { __builtin_memset(values, 0, count * sizeof(T)); }

template <typename T> NOINLINE void upload(Buffer<T> buffer, void set(T *, int, u64), u64 seed) {
  T *values = (T *)malloc(buffer.length * sizeof(T));
  set(values, buffer.length, seed);
  cudaMemcpy(buffer.start, values, buffer.length * sizeof(T), cudaMemcpyHostToDevice);
  free(values);
}

// An empty buffer has one byte, which is too few for most elements.
template <typename T> Buffer<T> allocate(int length, void set(T *, int, u64), u64 seed) {
  T *start;
  cudaMalloc((void **)&start, length ? length * sizeof(T) : 1);
  upload<T>({start, length}, set, seed);
  return {start, length};
}

template <typename T> NOINLINE void release(Buffer<T> buffer, bool is_shown) {
  T *values = (T *)malloc(buffer.length * sizeof(T));
  cudaMemcpy(values, buffer.start, buffer.length * sizeof(T), cudaMemcpyDeviceToHost);
  if (cudaDeviceSynchronize() != cudaSuccess || cudaGetLastError() != cudaSuccess)
    abort();
  if (is_shown)
    show_bits(values, buffer.length, false);
  cudaFree(buffer.start);
  free(values);
}

// A copy that lasts until the program ends.
template <typename T> NOINLINE T *on_device(T value) {
  T *copy;
  cudaMalloc((void **)&copy, sizeof value);
  cudaMemcpy(copy, &value, sizeof value, cudaMemcpyHostToDevice);
  return copy;
}

// What every random program uses. The file that includes this defines ON_DEVICE and ON_HOST_TOO.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

using i8 = int8_t;
using u8 = uint8_t;
using i16 = int16_t;
using u16 = uint16_t;
using i32 = int32_t;
using u32 = uint32_t;
using i64 = int64_t;
using u64 = uint64_t;
using f32 = float;
using f64 = double;
using f80 = long double;

static int variant, zero;
// Whether a launch can be kept to one thread.
static bool can_run_alone;
static u64 hash;

static void read_arguments(int count, char **arguments) {
  variant = atoi(arguments[1]);
  can_run_alone = atoi(arguments[2]);
  zero = count - 3;
}

template <typename T> T hidden(T value) { return value - zero; }

template <typename T> T *untraceable(T *pointer) { return (T *)(uintptr_t(pointer) ^ zero); }

template <typename T> T one_of(int which, T first, T second, T third) {
  const T table[] = {first, second, third};
  return table[which];
}

ON_DEVICE ON_HOST_TOO inline i32 truncated(f64 value) { return value > -1e6 && value < 1e6 ? i32(value * 1000) : 7; }

template <typename T> ON_DEVICE T least(T first, T second) { return first < second ? first : second; }

template <typename T> ON_DEVICE NOINLINE T &element_at(T *values, i64 index) { return values[index]; }

// Integers are small as often as not.
template <typename T> NOINLINE void fill(T *values, int count, u64 state) {
#pragma nounroll
  for (int i = 0; i < count; i++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    i64 bits = state ^ state >> 32;
    values[i] = T(0.5) ? T(bits / 4e18) : T(state >> 40 & 1 ? bits : bits % 50);
  }
}

// A `long double` has padding after its tenth byte.
template <typename T> NOINLINE void show_bits(const T *values, int count, bool tells_nans_apart) {
  u64 mixed = hash;
#pragma nounroll
  for (int i = 0; i < count; i++) {
    u64 bits[2] = {};
    if (tells_nans_apart || values[i] == values[i])
      __builtin_memcpy(bits, &values[i], sizeof(T) < 10 ? sizeof(T) : 10);
    else
      bits[1] = 1;
    mixed = (mixed ^ mixed >> 29 ^ bits[0] ^ bits[1] << 20) * 0x9e3779b97f4a7c15;
  }
  hash = mixed;
  printf("%08x ", u32(mixed >> 32));
}

static void finish(int program) {
  printf("from program %d\n", program);
  fflush(stdout);
  hash = 0;
}

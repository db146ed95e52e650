// Catches comparing floating-point arguments by value instead of by bits, and mishandling narrow arguments.
// targets: cuda hip
#include "../../helpers.h"

static __global__ void bits(long long *out, float single, double wide) {
  out[0] = __builtin_bit_cast(unsigned, single);
  out[1] = __builtin_bit_cast(long long, wide);
}

static __global__ void widen(long long *out, signed char tiny, unsigned short small, bool flag) {
  out[0] = 1000 / tiny;
  out[1] = flag ? small : -small;
}

int main() {
  long long *out = sequence<long long>(2);
  bits<<<1, 1>>>(out, 0.0f, 0.0);
  show("zero", out, 2);
  bits<<<1, 1>>>(out, -0.0f, -0.0);
  show("negative zero", out, 2);
  bits<<<1, 1>>>(out, opaque(-0.0f), 0.0);
  show("opaque negative zero", out, 2);
  bits<<<1, 1>>>(out, __builtin_nanf("1"), __builtin_nan("1"));
  show("NaN", out, 2);
  bits<<<1, 1>>>(out, __builtin_nanf("2"), __builtin_nan("2"));
  show("another NaN", out, 2);

  widen<<<1, 1>>>(out, -3, 65535, true);
  show("narrow", out, 2);
  widen<<<1, 1>>>(out, -3, 32768, false);
  show("other narrow", out, 2);
}

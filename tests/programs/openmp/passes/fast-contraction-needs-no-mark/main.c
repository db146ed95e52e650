// Catches a product that is left unfused because it is not marked `contract`. At `-ffp-contract=fast` the back end fuses
// it all the same, on a CPU too.
// flags: -ffp-contract=fast -mfma
// applied: constants in two_quotients: is 6
// declined: all in without_a_clone: depends on how it unrolls
#include <stdio.h>
#include <string.h>

enum { COUNT = 61, TAPS = 6 };
static double a[COUNT + TAPS], b[COUNT + TAPS], out[COUNT];

#define KERNEL _Pragma("omp target map(out[0:COUNT]) map(to: a[0:COUNT + TAPS], b[0:COUNT + TAPS])")

// The two divisions become one vector, and so does the product. It loses its mark when it is made a scalar again.
__attribute__((noinline)) void two_quotients(double *out, const double *a, const double *b, int taps) {
  KERNEL
  for (int i = 0; i < COUNT; i++) {
    double sum = 0;
    for (int j = 0; j < taps; j++) sum += 3 / a[i + j] * (7 / b[i + j]);
    out[i] = sum;
  }
}

// The same where there is no clone, since what the second loop fuses depends on how it is unrolled.
__attribute__((noinline)) void without_a_clone(double *out, const double *a, const double *b, int taps) {
  KERNEL
  for (int i = 0; i < COUNT; i++) {
    double sum = 0, product = 0;
    for (int j = 0; j < taps; j++) sum += 3 / a[i + j] * (7 / b[i + j]);
    for (int j = 0; j < taps; j++) sum += product, product = a[i + j] * b[j];
    out[i] = sum;
  }
}

__attribute__((noinline)) void ignored_pragma(double *out, const double *a, const double *b, int taps) {
#pragma clang fp contract(off)
  KERNEL
  for (int i = 0; i < COUNT; i++) out[i] = a[i] * b[i] + a[i + taps];
}

// The host's code is generated from IR, by a job that heeds the marks alone.
__attribute__((noinline)) void on_the_host(double *out, const double *a, const double *b, int taps) {
#pragma clang fp contract(off)
  for (int i = 0; i < COUNT; i++) out[i] = a[i] * b[i] + a[i + taps];
}

static unsigned long hash_of_out(void) {
  unsigned long hash = 0, bits;
  for (int i = 0; i < COUNT; i++) memcpy(&bits, &out[i], sizeof bits), hash = hash * 31 + bits;
  return hash;
}

#define SHOW(name) name(out, a, b, TAPS), printf(#name ": %016lx\n", hash_of_out())

int main(void) {
  for (int i = 0; i < COUNT + TAPS; i++) a[i] = (i * 37 % 101 - 50.5) / 29, b[i] = (i * 53 % 103 - 51.5) / 31;
  SHOW(two_quotients), SHOW(without_a_clone), SHOW(ignored_pragma), SHOW(on_the_host);
}

// Runs kernels on the device and on the host, with seeded sizes and data, and compares every bit that they write.
// The host runs clang's own fallback, which hetlink does not change. A kernel named `hazard_…` must be left alone.

#include <limits.h>
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LENGTH = 40000, ROUNDS = 150 };

#define MAPS map(to : in[0 : LENGTH]) map(out[0 : LENGTH]) if (target : on_device)
#define KERNEL(name) [[gnu::noinline]] static void name(float *out, const float *in, int a, int b, int c, int on_device)

typedef void kernel(float *out, const float *in, int a, int b, int c, int on_device);

static uint32_t next_random(void) {
  static uint64_t state = 2027;
  return (state = state * 6364136223846793005 + 1442695040888963407) >> 33;
}

// Nothing, one, and each side of the sizes where a pass changes its ways.
static int next_size(int limit) {
  static const int edges[] = {0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 32, 33, 40, 63, 64, 65, 97};
  return next_random() % 4 ? edges[next_random() % (sizeof edges / sizeof *edges)] % limit : next_random() % limit;
}

static void compare(const char *name, kernel *run) {
  static float in[LENGTH], expected[LENGTH], found[LENGTH];
  for (int i = 0; i < LENGTH; i++)
    in[i] = (int)(next_random() % 2001 - 1000) / 7.0f;
  for (int round = 0; round < ROUNDS; round++) {
    int a = next_size(100), b = next_size(100), c = next_size(4);
    memcpy(expected, in, sizeof in);
    memcpy(found, in, sizeof in);
    run(expected, in, a, b, c, 0);
    run(found, in, a, b, c, 1);
    if (memcmp(expected, found, sizeof found)) {
      printf("%s differs for %d, %d, %d\n", name, a, b, c);
      exit(1);
    }
  }
}

#define COMPARE(name) compare(#name, name)

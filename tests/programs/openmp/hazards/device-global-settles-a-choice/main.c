// Catches a folded device variable that makes a number constant by way of a branch, a loop that only loads it again, or
// a product. The compiler's 0 / 0 has another sign than the processor's.
// applied: device-globals: `samples` is folded
// flags: -flto -foffload-lto -fuse-ld=lld
#include <math.h>
#include <stdio.h>

#pragma omp begin declare target
int samples = 0;
__attribute__((noinline)) static float mean(float sum, float count) { return sum / count; }
__attribute__((noinline)) static void touch(int *value) { *(volatile int *)value = 3; }
#pragma omp end declare target

static volatile float hidden_zero = 0;

int main(int argc, char **argv) {
  int values[4] = {argc, 2, 3, 4};
  float found[3];
#pragma omp target map(values) map(from: found)
  {
    int count = samples;
    for (int i = 0; i < argc; i++) {
      float sum = 0;
      for (int sample = 0; sample < count; sample++) sum += values[sample];
      found[i] = mean(sum, count);
      touch(values + i);
      count = samples;
    }
    found[2] = (float)(values[1] * samples) / (values[2] * samples);
  }
  for (int i = 0; i < 3; i += 2) puts(!signbit(found[i]) == !signbit(hidden_zero / hidden_zero) ? "agree" : "differ");
}

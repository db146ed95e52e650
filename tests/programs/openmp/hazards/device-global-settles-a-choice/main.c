// Catches a folded device variable that makes a number constant by way of a branch, a loop that only loads it again, or
// a product. The compiler's 0 / 0 has another sign than the processor's. The totals make a clone lead, so that the
// original is not simplified before the link.
// applied: device-globals: `samples` is folded
// flags: -flto -foffload-lto -fuse-ld=lld
#include <math.h>
#include <stdio.h>

#pragma omp begin declare target
int samples = 0;
__attribute__((noinline)) static float mean(float sum, float count) { return sum / count; }
#pragma omp end declare target

static volatile float hidden_zero = 0;

__attribute__((noinline)) static void measure(float *found, int *totals, const int *values, int size) {
#pragma omp target map(to: values[:size]) map(totals[:size], found[:2 * size])
  {
    int count = samples;
    for (int i = 0; i < size; i++) {
      float sum = 0;
      for (int sample = 0; sample < count; sample++) sum += values[sample];
      found[2 * i] = mean(sum, count);
      for (int j = 0; j < size; j++) totals[i] += values[j];
      count = samples;
      found[2 * i + 1] = (float)(values[1] * count) / (values[2] * count);
    }
  }
}

int main(int argc, char **argv) {
  static int values[100], totals[100];
  static float found[200];
  measure(found, totals, values, 50 * argc);
  for (int i = 0; i < 2; i++) puts(!signbit(found[i]) == !signbit(hidden_zero / hidden_zero) ? "agree" : "differ");
}

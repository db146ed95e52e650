// The radix is a member of a mapped object, so it is recorded as the device will see it.
// training: unused
// applied: profile in digit_sums: member at byte 0*is 7 in 100%
// runs: digit_sums*_hetlink
#include <cstdio>

struct Digits {
  int radix;

  void digit_sums(long *sums, int length) {
#pragma omp target teams distribute parallel for map(from : sums[0 : length])
    for (int i = 0; i < length; i++) {
      long sum = 0;
      for (int rest = i; rest != 0; rest /= radix) sum += rest % radix;
      sums[i] = sum;
    }
  }
};

int main() {
  volatile int radix = 7;
  long sums[100];
  Digits{radix}.digit_sums(sums, 100);
  std::printf("%ld %ld\n", sums[48], sums[99]);
}

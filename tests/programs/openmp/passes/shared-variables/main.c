// With the directives on separate lines, each region gets the address of every variable, not its value.
#include <stdio.h>
static volatile int size = 40;

// applied: constants in digits: `radix`, a divisor, is 7
// applied: noalias in digits: do not overlap
// runs: digits*_hetlink
__attribute__((noinline)) static void digits(int *sums, const int *numbers, int n, int radix) {
#pragma omp target map(tofrom: sums[0:n]) map(to: numbers[0:n])
#pragma omp teams num_teams(1)
#pragma omp parallel
#pragma omp for
  for (int i = 0; i < n; i++)
    for (int rest = numbers[i]; rest; rest /= radix) sums[i] += rest % radix + numbers[0];
}

int main(void) {
  int sums[40] = {0}, numbers[40];
  for (int i = 0; i < 40; i++) numbers[i] = i * 1001;
  digits(sums, numbers, size, 7);
  printf("%d %d\n", sums[1], sums[39]);
  return 0;
}

// Prints and allocates in every step, in each of the ways that need no copy.
#include <cstdio>
#include <fstream>
#include <iostream>

static int values[10000];

int main() {
  FILE *file = fopen("/dev/null", "w");
  std::ofstream stream("/dev/null");
#ifdef HAND_PLACED
#pragma omp target data map(values)
#endif
  for (int step = 0; step < 50; step++) {
#pragma omp target
    for (int i = 0; i < 10000; i++)
      values[i] += i;
    printf("%3d%%\n", 2 * step);
    puts("done");
    fprintf(stderr, "step %d\n", step);
    fprintf(file, "step %d\n", step);
    fflush(file);
    std::cout << "step " << step << '\n';
    std::cerr << "step " << step << '\n';
    stream << "step " << step << '\n';
    operator delete(operator new(step));
  }
  printf("%d\n", values[7]);
}

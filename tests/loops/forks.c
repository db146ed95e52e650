#include "compare.h"

KERNEL(tiles) {
#pragma omp target teams distribute MAPS
  for (int tile = 0; tile < a; tile++) {
    float copy[100];
#pragma omp parallel for schedule(static, 1)
    for (int i = 0; i < b; i++)
      copy[i] = in[tile * b + i];
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[tile * b + i] = copy[b - 1 - i] + tile;
  }
}

KERNEL(last_iteration) {
  int last = -1;
#pragma omp target teams distribute lastprivate(last) map(last) MAPS
  for (int row = 0; row <= a; row++) {
    last = row * 3;
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[1 + row * b + i] = row - i;
  }
  out[0] = last;
}

// The order of this sum follows the number of threads, which therefore must not change.
KERNEL(sums) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < a; row++) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < b; i++)
      sum += in[row * b + i];
    out[row] = sum;
  }
}

KERNEL(thread_numbers) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < a; row++)
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[row * b + i] = omp_get_thread_num() + 10 * omp_get_num_threads();
}

// With one team, each row may use the one before.
KERNEL(one_team) {
#pragma omp target teams distribute num_teams(1) MAPS
  for (int row = 1; row < a; row++)
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[row * b + i] += out[(row - 1) * b + b - 1 - i];
}

// The same, when the program has asked for one team at run time.
KERNEL(limited_teams) {
  omp_set_num_teams(1);
#pragma omp target teams distribute MAPS
  for (int row = 1; row < a; row++)
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[row * b + i] += out[(row - 1) * b + b - 1 - i];
}

KERNEL(hazard_nesting_level) {
#pragma omp target teams distribute MAPS
  for (int row = 0; row < a; row++)
#pragma omp parallel for
    for (int i = 0; i < b; i++)
      out[row * b + i] = omp_get_level();
}

int main(void) {
  COMPARE(tiles), COMPARE(last_iteration), COMPARE(sums), COMPARE(thread_numbers), COMPARE(one_team);
  COMPARE(hazard_nesting_level), COMPARE(limited_teams);
  puts("all agree");
}

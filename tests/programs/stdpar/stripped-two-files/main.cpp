// Two files each have a static `count`, and the program has no symbol table in which to look either up.
// flags: -s
// applied: stdpar: bound by address

#include <stdio.h>

int total = 100;
static int count = 1;

void add_in_other_file(int amount);
int count_of_other_file();

int main() {
  for (int round = 0; round < 2; round++) {
    for_each_index(1, [](int) { total += count++; });
    add_in_other_file(10);
    count *= 2;
    printf("total %d, count here %d, count there %d\n", total, count, count_of_other_file());
  }
}

// Every way in which C++ keeps a variable for the whole run, used from a kernel.
// architectures: gfx1100

#include <stdio.h>

#include "shared.h"

int results[4];
int first = 1, rest[3] = {2, 3, 4};
int *const addresses[] = {&first, &rest[2]};
static int only_kernels_use = 7;
int computed = printf("start\n");
extern int of_a_library;
__device__ int on_the_device = 30;

template <int N> struct Box {
  static inline int contents = N;
};

static int through_a_local_table(int index) {
  struct Row {
    int *address;
    int weight;
  };
  static int low = 5, high[2] = {0, 6};
  const Row rows[] = {{&low, 10}, {&high[1], 100}, {&first, 1000}};
  high[1]++;
  return *rows[index].address * rows[index].weight;
}

int main() {
  for_each_index(2, [](int index) { *addresses[index] += only_kernels_use + computed; });
  printf("through addresses: %d %d\n", first, rest[2]);

  for (int row = 0; row < 3; row++) for_each_index(1, [=](int) { results[row] = through_a_local_table(row); });
  printf("through a local table: %d %d %d, then %d\n", results[0], results[1], results[2], through_a_local_table(1));

  for_each_index(1, [](int) {
    results[0] = Box<8>::contents + of_a_library + on_the_device;
    results[1] = next_ticket();
    inline_count++;
  });
  printf("others: %d\n", results[0]);
  take_tickets_elsewhere(results + 2);
  printf("tickets: %d %d %d, inline %d\n", results[1], results[2], results[3], inline_count);
}

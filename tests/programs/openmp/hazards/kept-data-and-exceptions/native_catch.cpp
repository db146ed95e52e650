#include <cstdio>

void print_after_catching(void (*body)(int *, std::size_t), int *values, std::size_t size) {
  try {
    body(values, size);
  } catch (...) {
    std::printf("%d\n", values[1]);
  }
}

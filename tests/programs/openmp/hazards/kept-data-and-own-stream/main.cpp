// Printing runs the program's own stream buffer, which reads the array.
// applied: transfers
#include <cstdio>
#include <ostream>

static int values[100];

struct Spy : std::streambuf {
  int overflow(int letter) override {
    std::printf("%c: %d\n", letter, values[7]);
    return letter;
  }
};

int main() {
  Spy spy;
  std::ostream out(&spy);
  for (int step = 0; step < 3; step++) {
#pragma omp target
    for (int i = 0; i < 100; i++)
      values[i] += i;
    out << step;
  }
}

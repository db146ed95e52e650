// A parallel algorithm that reads one of the host's globals.
#include <algorithm>
#include <cstdio>
#include <execution>
#include <vector>

int scale = 3;

int main() {
  std::vector<int> values(1000, 2);
  std::for_each(std::execution::par_unseq, values.begin(), values.end(), [](int &value) { value *= scale; });
  std::printf("%d\n", values.back());
}

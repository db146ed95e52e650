// The textbook matrix product, which accumulates in its output, on buffers that objects own.
// Arguments: SIZE REPEATS
#include "workload.h"

#include <vector>

struct SquareMatrix {
  explicit SquareMatrix(int size) : size(size), values(size * size) {}
  int size;
  std::vector<float> values;
};

static void add_product(const SquareMatrix &left, const SquareMatrix &right, SquareMatrix &result) {
  int n = result.size;
  const float *a = left.values.data(), *b = right.values.data();
  float *c = result.values.data();
#pragma omp target teams distribute parallel for map(to : a[0 : n * n], b[0 : n * n]) map(c[0 : n * n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        c[i * n + j] += a[i * n + k] * b[k * n + j];
}

int main(int argc, char **argv) {
  int size = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  SquareMatrix left(size), right(size), result(size);
  fill_random(left.values.data(), left.values.size());
  fill_random(right.values.data(), right.values.size());
  for (int repeat = 0; repeat < repeats; repeat++)
    add_product(left, right, result);

  print_checksum(result.values.data(), result.values.size() * sizeof(float));
}

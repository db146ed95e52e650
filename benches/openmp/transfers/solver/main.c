// Conjugate gradients for a Poisson problem. Two reductions come back at each iteration, and progress is printed.
// Arguments: SIDE ITERATIONS
#include "by_hand.h"
#include "workload.h"

static void apply_laplacian(const double *in, double *out, int side) {
  int count = side * side;
#pragma omp target teams distribute parallel for map(to : in[0 : count]) map(from : out[0 : count])
  for (int at = 0; at < count; at++) {
    double above = at >= side ? in[at - side] : 0, below = at + side < count ? in[at + side] : 0;
    double left = at > 0 ? in[at - 1] : 0, right = at + 1 < count ? in[at + 1] : 0;
    out[at] = 4 * in[at] - above - below - left - right;
  }
}

static double dot(const double *first, const double *second, int count) {
  double sum = 0;
#pragma omp target teams distribute parallel for map(to : first[0 : count], second[0 : count]) reduction(+ : sum)
  for (int at = 0; at < count; at++)
    sum += first[at] * second[at];
  return sum;
}

// target = keep * target + scale * source
static void combine(double *target, double keep, const double *source, double scale, int count) {
#pragma omp target teams distribute parallel for map(target[0 : count]) map(to : source[0 : count])
  for (int at = 0; at < count; at++)
    target[at] = keep * target[at] + scale * source[at];
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int iterations = integer_argument(argc, argv, 2);

  int count = side * side;
  double *solution = calloc(count, sizeof(double)), *residual = malloc(count * sizeof(double));
  double *direction = malloc(count * sizeof(double)), *product = malloc(count * sizeof(double));
  for (int at = 0; at < count; at++)
    direction[at] = residual[at] = next_random() * 0x1p-32;

  BY_HAND(omp target data map(solution[0 : count]) map(to : residual[0 : count], direction[0 : count])
              map(alloc : product[0 : count])) {
    double norm = dot(residual, residual, count);
    for (int iteration = 0; iteration < iterations && norm > 1e-20; iteration++) {
      apply_laplacian(direction, product, side);
      double length = norm / dot(direction, product, count);
      combine(solution, 1, direction, length, count);
      combine(residual, 1, product, -length, count);
      double next_norm = dot(residual, residual, count);
      combine(direction, next_norm / norm, residual, 1, count);
      norm = next_norm;
      if (iteration % 20 == 0)
        printf("iteration %d: %.3e\n", iteration, norm);
    }
  }

  printf("centre %.4f\n", solution[count / 2 + side / 2]);
  double total = 0;
  for (int at = 0; at < count; at++)
    total += solution[at];
  printf("total %.4e\n", total);
  free(solution);
  free(residual);
  free(direction);
  free(product);
}

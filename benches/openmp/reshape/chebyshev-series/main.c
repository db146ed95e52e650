// Evaluates a Chebyshev series at many points. Clenshaw's recurrence makes each point's loop serial.
// Arguments: POINTS TERMS REPEATS
#include "workload.h"

static void evaluate(const double *coefficients, int terms, const double *points, double *values, int count) {
#pragma omp target teams distribute parallel for map(to : coefficients[0 : terms])
  for (int i = 0; i < count; i++) {
    double x = points[i], last = 0, before_last = 0;
    for (int term = terms - 1; term > 0; term--) {
      double current = coefficients[term] + 2 * x * last - before_last;
      before_last = last;
      last = current;
    }
    values[i] = coefficients[0] + x * last - before_last;
  }
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int terms = integer_argument(argc, argv, 2);
  int repeats = integer_argument(argc, argv, 3);

  double *coefficients = malloc(terms * sizeof(double));
  double *points = malloc(count * sizeof(double));
  double *values = malloc(count * sizeof(double));
  for (int term = 0; term < terms; term++)
    coefficients[term] = 1.0 / (1 + term * term);
  for (int i = 0; i < count; i++)
    points[i] = 2.0 * i / count - 1;

#pragma omp target data map(to : points[0 : count]) map(from : values[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    evaluate(coefficients, terms, points, values, count);

  print_checksum(values, count * sizeof(double));
}

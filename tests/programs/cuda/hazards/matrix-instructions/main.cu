// Catches moving the threads of a matrix product that never goes through memory. LLVM takes such a product to be pure,
// but each lane holds a part of every matrix. expected.txt is worked out from their layout: each four lanes share a row.
// needs-gpu: the mock has no matrix instructions
// declined: reblock in in_registers: it has matrix instructions
#include "../../helpers.h"
#include <mma.h>

using namespace nvcuda;

__global__ void in_registers(double *sums, const double *terms) {
  wmma::fragment<wmma::matrix_a, 8, 8, 4, double, wmma::row_major> left;
  wmma::fragment<wmma::matrix_b, 8, 8, 4, double, wmma::col_major> ones;
  wmma::fragment<wmma::accumulator, 8, 8, 4, double> product;
  wmma::fill_fragment(ones, 1.0);
  wmma::fill_fragment(product, 0.0);
  left.x[0] = terms[thread_index()];
  wmma::mma_sync(product, left, ones, product);
  sums[thread_index()] = product.x[0];
}

int main() {
  double *sums = sequence<double>(128);
  in_registers<<<4, 32>>>(sums, sequence<double>(128));
  show("in_registers", sums, 128);
}

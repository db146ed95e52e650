// The textbook matrix product, which accumulates in its output.
// Arguments: SIZE REPEATS
#include "gpu_workload.cuh"

__global__ void add_product(const float *a, const float *b, float *c, int n) {
  int column = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < n && column < n)
    for (int k = 0; k < n; k++)
      c[row * n + column] += a[row * n + k] * b[k * n + column];
}

int main(int argc, char **argv) {
  int n = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  DeviceBuffer<float> a(random_floats(n * n)), b(random_floats(n * n)), c(n * n);
  dim3 block(32, 8), grid(blocks_for(n, block.x), blocks_for(n, block.y));
  time_kernels(repeats, [&] { add_product<<<grid, block>>>(a.data(), b.data(), c.data(), n); });
  c.print_checksum();
}

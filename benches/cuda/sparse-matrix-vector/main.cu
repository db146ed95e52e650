// A sparse matrix-vector product in compressed rows, with the matrix passed as a struct of pointers.
// Arguments: ROWS REPEATS
#include "gpu_workload.cuh"

struct SparseMatrix {
  int rows;
  const int *row_starts, *columns;
  const float *values;
};

__global__ void multiply(SparseMatrix matrix, const float *x, float *y) {
  int row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= matrix.rows)
    return;
  y[row] = 0;
  for (int entry = matrix.row_starts[row]; entry < matrix.row_starts[row + 1]; entry++)
    y[row] += matrix.values[entry] * x[matrix.columns[entry]];
}

int main(int argc, char **argv) {
  int rows = integer_argument(argc, argv, 1);
  int repeats = integer_argument(argc, argv, 2);

  const int band_width = 2000;
  std::vector<int> host_starts{0}, host_columns;
  for (int row = 0; row < rows; row++) {
    for (int entries = 1 + next_random() % 40; entries > 0; entries--)
      host_columns.push_back((row + next_random() % band_width) % rows);
    host_starts.push_back(host_columns.size());
  }

  DeviceBuffer<int> starts(host_starts), columns(host_columns);
  DeviceBuffer<float> values(random_floats(host_columns.size())), x(random_floats(rows)), y(rows);
  SparseMatrix matrix{rows, starts.data(), columns.data(), values.data()};
  time_kernels(repeats, [&] { multiply<<<blocks_for(rows, 256), 256>>>(matrix, x.data(), y.data()); });
  y.print_checksum();
}

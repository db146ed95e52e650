// Scores documents against a query. The kernel is in another file, and passes its buffers to a function.
// Arguments: DOCUMENTS FEATURES REPEATS
#include "gpu_workload.cuh"
#include "similarity.cuh"

int main(int argc, char **argv) {
  int rows = integer_argument(argc, argv, 1);
  int columns = integer_argument(argc, argv, 2);
  int repeats = integer_argument(argc, argv, 3);

  DeviceBuffer<float> documents(random_floats(rows * columns)), query(random_floats(columns)), scores(rows);
  time_kernels(repeats, [&] {
    score_rows<<<blocks_for(rows, 128), 128>>>(documents.data(), query.data(), scores.data(), rows, columns);
  });
  scores.print_checksum();
}

// im2col, which lays out image patches for a convolution. Each thread finds its coordinates with / and %.
// Arguments: CHANNELS SIDE WINDOW REPEATS
#include "gpu_workload.cuh"

__global__ void gather_patches(const float *image, float *columns, int count, int side, int window, int output_side) {
  for (int index = blockIdx.x * blockDim.x + threadIdx.x; index < count; index += gridDim.x * blockDim.x) {
    int x = index % output_side;
    int y = index / output_side % output_side;
    int tap = index / output_side / output_side;
    int dx = tap % window;
    int dy = tap / window % window;
    int channel = tap / window / window;
    columns[index] = image[(channel * side + y + dy) * side + x + dx];
  }
}

int main(int argc, char **argv) {
  int channels = integer_argument(argc, argv, 1);
  int side = integer_argument(argc, argv, 2);
  int window = integer_argument(argc, argv, 3);
  int repeats = integer_argument(argc, argv, 4);

  int output_side = side - window + 1;
  int count = channels * window * window * output_side * output_side;
  DeviceBuffer<float> image(random_floats(channels * side * side)), columns(count);
  time_kernels(repeats, [&] {
    gather_patches<<<blocks_for(count, 256), 256>>>(image.data(), columns.data(), count, side, window, output_side);
  });
  columns.print_checksum();
}

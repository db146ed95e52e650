// A square stencil whose radius is a host constant, on two buffers that are swapped after each pass.
// Arguments: WIDTH HEIGHT PASSES
#include "gpu_workload.cuh"

#include <utility>

__global__ void blur(const float *source, float *target, int width, int height, int radius) {
  int x = blockIdx.x * blockDim.x + threadIdx.x;
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < radius || x >= width - radius || y < radius || y >= height - radius)
    return;
  float sum = 0;
  for (int dy = -radius; dy <= radius; dy++)
    for (int dx = -radius; dx <= radius; dx++)
      sum += source[(y + dy) * width + x + dx];
  target[y * width + x] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

int main(int argc, char **argv) {
  int width = integer_argument(argc, argv, 1);
  int height = integer_argument(argc, argv, 2);
  int passes = integer_argument(argc, argv, 3);

  std::vector<float> pixels = random_floats(width * height);
  DeviceBuffer<float> first(pixels), second(pixels);
  DeviceBuffer<float> *current = &first, *next = &second;
  dim3 block(32, 8), grid(blocks_for(width, block.x), blocks_for(height, block.y));
  time_kernels(passes, [&] {
    blur<<<grid, block>>>(current->data(), next->data(), width, height, 2);
    std::swap(current, next);
  });
  current->print_checksum();
}

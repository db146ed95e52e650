// A short chain of springs, stepped by two tiny kernels. The time goes on launches, so any cost of a guard shows.
// Arguments: MASSES STEPS
#include "gpu_workload.cuh"

__global__ void kick(const float *position, float *velocity, int count, float time_step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > 0 && i < count - 1)
    velocity[i] += time_step * (position[i - 1] - 2 * position[i] + position[i + 1]);
}

__global__ void drift(float *position, const float *velocity, int count, float time_step) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    position[i] += time_step * velocity[i];
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  DeviceBuffer<float> position(random_floats(count)), velocity(count);
  time_kernels(steps, [&] {
    kick<<<blocks_for(count, 128), 128>>>(position.data(), velocity.data(), count, 0.05f);
    drift<<<blocks_for(count, 128), 128>>>(position.data(), velocity.data(), count, 0.05f);
  });
  position.print_checksum();
}

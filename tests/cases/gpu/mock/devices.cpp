// The current device. Each device has its own contents for the registered variables, which are swapped in with it.

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "mock.h"

namespace {

constexpr int device_count = 2;

struct Variable {
  mock::Range memory;
  std::string initial;
  std::array<std::string, device_count> saved;

  // A variable that never changes may be in read-only memory.
  void load(const std::string &contents) {
    if (!std::equal(contents.begin(), contents.end(), memory.start)) std::ranges::copy(contents, memory.start);
  }
};

int current_device = 0;
std::vector<Variable> variables;

}  // namespace

void mock::add_to_every_device(Range variable) {
  std::string initial(variable.start, variable.size);
  variables.push_back({variable, initial, {initial, initial}});
}

cudaError_t cudaGetDevice(int *device) {
  *device = current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= device_count) return mock::fail(cudaErrorInvalidDevice);
  for (Variable &variable : variables) {
    variable.saved[current_device].assign(variable.memory.start, variable.memory.size);
    variable.load(variable.saved[device]);
  }
  current_device = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceReset() {
  for (Variable &variable : variables) variable.load(variable.initial);
  return cudaSuccess;
}

// Particles in a trap, held in vectors, with progress written to a C++ stream.
// Arguments: ROOT_OF_COUNT STEPS
#include <iostream>
#include <vector>

#include "by_hand.h"
#include "workload.h"

struct Particles {
  explicit Particles(int count) : position(count), velocity(count), force(count), mass(count) {}
  std::vector<float> position, velocity, force, mass;
};

static void find_forces(Particles &particles) {
  const float *position = particles.position.data();
  float *force = particles.force.data();
  int count = particles.position.size();
#pragma omp target teams distribute parallel for map(to : position[0 : count]) map(from : force[0 : count])
  for (int i = 0; i < count; i++)
    force[i] = position[i] * (1 - position[i] * position[i]);
}

static void move(Particles &particles, float time) {
  float *position = particles.position.data(), *velocity = particles.velocity.data();
  float *force = particles.force.data(), *mass = particles.mass.data();
  int count = particles.position.size();
#pragma omp target teams distribute parallel for map(position[0 : count], velocity[0 : count], force[0 : count], mass[0 : count])
  for (int i = 0; i < count; i++) {
    velocity[i] += time * force[i] / (1 + mass[i]);
    position[i] += time * velocity[i];
  }
}

int main(int argc, char **argv) {
  int root = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  int count = root * root;
  Particles particles(count);
  float *position = particles.position.data(), *velocity = particles.velocity.data();
  [[maybe_unused]] float *force = particles.force.data(), *mass = particles.mass.data();
  fill_random(position, count);
  fill_random(velocity, count);
  fill_random(mass, count);

  BY_HAND(omp target data map(position[0 : count]) map(to : velocity[0 : count], mass[0 : count])
              map(alloc : force[0 : count]))
  for (int step = 0; step < steps; step++) {
    find_forces(particles);
    move(particles, 0.01f);
    if (step % 50 == 0)
      std::cout << "step " << step << " of " << steps << std::endl;
  }

  print_checksum(particles.position.data(), count * sizeof(float));
}

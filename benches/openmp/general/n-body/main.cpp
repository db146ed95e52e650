// Gravity between all pairs of particles, which are stored as an array of structs.
// Arguments: PARTICLES STEPS
#include "workload.h"

#include <cmath>
#include <vector>

struct Vector {
  float x, y, z;
  Vector operator+(Vector other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector operator-(Vector other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector operator*(float factor) const { return {x * factor, y * factor, z * factor}; }
  float squared_length() const { return x * x + y * y + z * z; }
};

struct Particle {
  Vector position, velocity;
  float mass;
};

static void advance(Particle *particles, int count, float time_step, float softening) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) {
    Vector acceleration{};
    for (int j = 0; j < count; j++) {
      Vector offset = particles[j].position - particles[i].position;
      float inverse_distance = 1 / std::sqrt(offset.squared_length() + softening);
      float pull = particles[j].mass * inverse_distance * inverse_distance * inverse_distance;
      acceleration = acceleration + offset * pull;
    }
    particles[i].velocity = particles[i].velocity + acceleration * time_step;
  }
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++)
    particles[i].position = particles[i].position + particles[i].velocity * time_step;
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  auto coordinate = [] { return next_random() * 0x1p-32f; };
  std::vector<Particle> cloud(count);
  for (Particle &particle : cloud)
    particle = {{coordinate(), coordinate(), coordinate()}, {}, 1.0f / count};

  Particle *particles = cloud.data();
#pragma omp target data map(particles[0 : count])
  for (int step = 0; step < steps; step++)
    advance(particles, count, 0.01f, 1e-3f);

  print_checksum(particles, count * sizeof(Particle));
}

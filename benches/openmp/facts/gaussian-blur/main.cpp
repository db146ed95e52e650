// Blurs an image again and again. The radius comes from a settings struct, and the two images are swapped.
// Arguments: WIDTH HEIGHT PASSES
#include "workload.h"

#include <cmath>
#include <utility>
#include <vector>

struct BlurSettings {
  int radius = 2;
  float sigma = 1.2f;
};

static std::vector<float> gaussian_weights(const BlurSettings &settings) {
  std::vector<float> weights;
  float total = 0;
  for (int y = -settings.radius; y <= settings.radius; y++)
    for (int x = -settings.radius; x <= settings.radius; x++) {
      weights.push_back(std::exp(-(x * x + y * y) / (2 * settings.sigma * settings.sigma)));
      total += weights.back();
    }
  for (float &weight : weights)
    weight /= total;
  return weights;
}

static void blur(const float *source, float *target, int width, int height, const float *weights, int radius) {
  int side = 2 * radius + 1;
#pragma omp target teams distribute parallel for map(to : weights[0 : side * side])
  for (int y = radius; y < height - radius; y++)
    for (int x = radius; x < width - radius; x++) {
      float sum = 0;
      for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++)
          sum += weights[(dy + radius) * side + dx + radius] * source[(y + dy) * width + x + dx];
      target[y * width + x] = sum;
    }
}

int main(int argc, char **argv) {
  int width = integer_argument(argc, argv, 1);
  int height = integer_argument(argc, argv, 2);
  int passes = integer_argument(argc, argv, 3);

  BlurSettings settings;
  std::vector<float> weights = gaussian_weights(settings);
  std::vector<float> image(width * height);
  fill_random(image.data(), image.size());
  std::vector<float> scratch = image;

  float *current = image.data(), *next = scratch.data();
#pragma omp target data map(current[0 : image.size()], next[0 : image.size()])
  for (int pass = 0; pass < passes; pass++) {
    blur(current, next, width, height, weights.data(), settings.radius);
    std::swap(current, next);
  }

  print_checksum(current, image.size() * sizeof(float));
}

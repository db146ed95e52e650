// Batch normalisation and ReLU on an NCHW tensor, ported from CUDA: one flat loop finds its channel with / and %.
// Arguments: BATCH CHANNELS SIDE REPEATS
#include "workload.h"

#include <algorithm>
#include <vector>

struct Shape {
  int batch, channels, height, width;
  int elements() const { return batch * channels * height * width; }
};

static void normalise(const float *input, float *output, const float *scale, const float *shift, Shape shape) {
  int count = shape.elements(), channels = shape.channels, area = shape.height * shape.width;
#pragma omp target teams distribute parallel for map(to : scale[0 : channels], shift[0 : channels])
  for (int index = 0; index < count; index++) {
    int channel = index / area % channels;
    output[index] = std::max(input[index] * scale[channel] - shift[channel], 0.0f);
  }
}

static std::vector<float> random_vector(int count) {
  std::vector<float> values(count);
  fill_random(values.data(), count);
  return values;
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 3);
  Shape shape{integer_argument(argc, argv, 1), integer_argument(argc, argv, 2), side, side};
  int repeats = integer_argument(argc, argv, 4);

  int count = shape.elements();
  std::vector<float> tensor = random_vector(count), result(count);
  std::vector<float> scale = random_vector(shape.channels), shift = random_vector(shape.channels);

  float *input = tensor.data(), *output = result.data();
#pragma omp target data map(to : input[0 : count]) map(from : output[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    normalise(input, output, scale.data(), shift.data(), shape);

  print_checksum(output, count * sizeof(float));
}

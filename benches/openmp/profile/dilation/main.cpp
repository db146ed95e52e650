// Grey-scale dilation: each pixel becomes the brightest in a square window, whose size is read from the command line.
// Arguments: WIDTH HEIGHT WINDOW REPEATS
#include "workload.h"

#include <algorithm>
#include <vector>

struct Image {
  Image(int width, int height) : width(width), height(height), pixels(width * height) {}
  int width, height;
  std::vector<uint8_t> pixels;
};

static Image dilate(const Image &image, int window) {
  Image result(image.width - window + 1, image.height - window + 1);
  const uint8_t *source = image.pixels.data();
  uint8_t *target = result.pixels.data();
  int stride = image.width, width = result.width, height = result.height;
#pragma omp target teams distribute parallel for collapse(2) map(to : source[0 : image.pixels.size()])                 \
    map(from : target[0 : width * height])
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      uint8_t brightest = 0;
      for (int dy = 0; dy < window; dy++)
        for (int dx = 0; dx < window; dx++)
          brightest = std::max(brightest, source[(y + dy) * stride + x + dx]);
      target[y * width + x] = brightest;
    }
  return result;
}

int main(int argc, char **argv) {
  Image image(integer_argument(argc, argv, 1), integer_argument(argc, argv, 2));
  int window = integer_argument(argc, argv, 3);
  int repeats = integer_argument(argc, argv, 4);

  for (uint8_t &pixel : image.pixels)
    pixel = next_random();
  Image result = image;
  for (int repeat = 0; repeat < repeats; repeat++)
    result = dilate(image, window);

  print_checksum(result.pixels.data(), result.pixels.size());
}

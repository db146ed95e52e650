// Adds token and position embeddings in the GPU style: a team for each token, and a tiny parallel loop inside it.
// Arguments: TOKENS FEATURES REPEATS
#include "workload.h"

enum { VOCABULARY = 1000, CONTEXT = 128 };

static void embed(const int *tokens, int count, const float *words, const float *positions, float *output, int width) {
#pragma omp target teams distribute
  for (int i = 0; i < count; i++) {
    const float *word = words + tokens[i] * width;
    const float *position = positions + i % CONTEXT * width;
#pragma omp parallel for
    for (int feature = 0; feature < width; feature++)
      output[i * width + feature] = word[feature] + position[feature];
  }
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  int width = integer_argument(argc, argv, 2);
  int repeats = integer_argument(argc, argv, 3);

  int *tokens = malloc(count * sizeof(int));
  float *words = malloc(VOCABULARY * width * sizeof(float));
  float *positions = malloc(CONTEXT * width * sizeof(float));
  float *output = malloc(count * width * sizeof(float));
  for (int i = 0; i < count; i++)
    tokens[i] = next_random() % VOCABULARY;
  fill_random(words, VOCABULARY * width);
  fill_random(positions, CONTEXT * width);

#pragma omp target data map(to : tokens[0 : count], words[0 : VOCABULARY * width], positions[0 : CONTEXT * width])     \
    map(from : output[0 : count * width])
  for (int repeat = 0; repeat < repeats; repeat++)
    embed(tokens, count, words, positions, output, width);

  print_checksum(output, count * width * sizeof(float));
}

// What every benchmark program needs, in C, C++ or CUDA: sizes from the command line, repeatable input, and a checksum.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

static inline int integer_argument(int argc, char **argv, int position) {
  if (position >= argc) {
    fprintf(stderr, "%s: too few arguments; see the top of its main source file\n", argv[0]);
    exit(2);
  }
  return atoi(argv[position]);
}

static inline uint32_t next_random(void) {
  static uint64_t state = 1;
  state = state * 6364136223846793005u + 1442695040888963407u;
  return state >> 32;
}

// Fills with values from 0 up to 1.
static inline void fill_random(float *values, size_t count) {
  for (size_t i = 0; i < count; i++)
    values[i] = (next_random() >> 8) * 0x1p-24f;
}

// Prints the FNV-1a hash of the bytes, so that a change in any bit of a result shows.
static inline void print_checksum(const void *data, size_t size) {
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ ((const unsigned char *)data)[i]) * 0x100000001b3;
  printf("checksum %016llx\n", (unsigned long long)hash);
}

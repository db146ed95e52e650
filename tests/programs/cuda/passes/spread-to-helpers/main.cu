// A few threads with long sums of costly terms. Helper threads compute the terms, and each sum keeps its order.
// targets: cuda hip
// arguments: 19 301
// arguments: 8 64
#include "../../noise.h"

struct Vector {
  float x, y, z;
};

// Three sums, each fused with a product.
// applied: spread in forces: helper threads compute the terms of a loop
__global__ void forces(Vector *out, const Vector *points, const float *masses, int count, int sources) {
  int i = thread_index();
  if (i >= count) return;
  Vector own = points[i], sum = {0, 0, 0};
  for (int j = 0; j < sources; j++) {
    float dx = points[j].x - own.x, dy = points[j].y - own.y, dz = points[j].z - own.z;
    float square = __builtin_fmaf(dx, dx, __builtin_fmaf(dy, dy, __builtin_fmaf(dz, dz, 0.01f)));
    float pull = masses[j] / (square * square);
    sum.x += pull * dx, sum.y += pull * dy, sum.z += pull * dz;
  }
  out[i] = sum;
}

// The term has a test, behind which is a load that would be out of bounds, and a loop of its own.
// applied: spread in nearby: compute the terms
__global__ void nearby(float *out, const float *values, const int *steps, int count, int sources) {
  int i = thread_index();
  if (i >= count) return;
  float sum = 0;
  for (int j = 0; j < sources; j++) {
    if (j + i >= sources || steps[j] > 70) continue;
    float term = values[j + i];
    for (int step = 0; step < steps[j] % 4; step++) term = 1 / (term + i);
    sum = sum * 0.99f + term;
  }
  out[i] = sum;
}

// Rows take one loop or the other, and the term keeps a small table on the stack.
// applied: spread in either_loop: compute the terms
// applied: spread in either_loop: share the turns
__global__ void either_loop(float *out, const float *in, const int *kinds, int rows, int columns) {
  int row = thread_index();
  if (row >= rows) return;
  float scale = in[row] / 3;
  if (kinds[row] % 2) {
    for (int i = 0; i < columns; i++) out[row * columns + i] = scale / in[row * columns + i];
  } else {
    for (int i = 0; i < columns; i++) {
      float x = in[row * columns + i], powers[5] = {x, x * x, x * x * x, 1 / x, 1 / (x * x)};
      scale += powers[kinds[i] % 5] / (x + 1);
    }
    out[row * columns] = scale;
  }
}

// A block for each batch, and a thread for each row.
// applied: spread in batches: share the turns
__global__ void batches(float *out, const float *in, int rows, int columns) {
  int start = (blockIdx.y * rows + blockIdx.x) * columns;
  for (int i = 0; i < columns; i++) out[start + i] = blockIdx.y / (in[start + i] + blockIdx.x);
}

int main(int, char **arguments) {
  int count = atoi(arguments[1]), sources = atoi(arguments[2]), all = count * sources;
  float *values = noise(sources, 1), *out = noise(3 * count, 2), *matrix = noise(2 * all, 3);
  int *steps = noise<int>(sources, 4);
  forces<<<1, 32>>>((Vector *)out, (Vector *)noise(3 * sources, 5), values, count, sources);
  show_bits("forces", out, 3 * count);
  nearby<<<1, 32>>>(out, values, steps, count, sources);
  show_bits("nearby", out, count);
  either_loop<<<1, 32>>>(matrix, noise(all, 6), steps, count, sources);
  show_bits("either loop", matrix, all);
  batches<<<dim3(count, 2), 1>>>(matrix, noise(2 * all, 7), count, sources);
  show_bits("batches", matrix, 2 * all);
}

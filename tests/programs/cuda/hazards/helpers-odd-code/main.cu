// Loops that helper threads must run rightly although their code is unusual. They need CUDA's headers.
// arguments: 11 150
#include "../../noise.h"

// The slow paths of these functions keep an array on the stack.
// applied: spread in waves: compute the terms
__global__ void waves(float2 *out, const float *phases, int count, int turns) {
  int i = thread_index();
  if (i >= count) return;
  float2 sum = {0, 0};
  for (int k = 0; k < turns; k++) {
    float angle = phases[k] * (k % 7 ? i : 1e6f);
    sum.x += cosf(angle), sum.y += sinf(angle);
  }
  out[i] = sum;
}

__device__ short table[256];

// Narrow and wide values, a gather from a variable, and a store that the running total decides.
// applied: stage in mixed: load ahead
__global__ void mixed(long long *out, const unsigned char *keys, const double2 *pairs, int count, int turns) {
  int i = thread_index();
  if (i >= count) return;
  long long total = 0;
  for (short k = turns; k-- > 0;) {
    double2 pair = pairs[k * count + i];
    total += table[keys[i * turns + k]] + keys[k] + (pair.x < pair.y);
    if (total % 3 == 0) out[i * turns + k] = total;
  }
}

// The second loop goes on from a pointer that the first one left, and that a test chose.
// applied: stage in two_halves: and store its results
__global__ void two_halves(float *out, const float *one, const float *other, int count, int turns) {
  int i = thread_index();
  if (i >= count) return;
  const float *from = one[i] < 1 ? one + i * turns : other + i * turns;
  float least = 2;
  for (int k = 0; k < turns / 2; k++) least = fminf(least, *from++);
  for (int k = 0; k < turns / 2; k++) out[k * count + i] = least = fmaxf(least / 2, *from++ - least);
}

// One thread does it all.
// applied: stage in alone: load ahead
__global__ void alone(float *out, const float *in, int length) {
  float sum = 0;
  if (thread_index() > 0) return;
  for (int k = 0; k < length; k++) sum += in[k];
  *out = sum;
}

// Each thread takes several rows.
// applied: stage in strided_rows: load ahead
__global__ void strided_rows(float *out, const float *in, int count, int turns) {
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) {
    float sum = 0;
    for (int k = 0; k < turns; k++) sum += in[i * turns + k];
    out[i] = sum;
  }
}

// Helpers must see the original launch's sizes.
// applied: stage in by_block_size: and store its results
__global__ void by_block_size(unsigned *out, int *marks, const unsigned *data, int turns) {
  unsigned sum = 0;
  for (int i = 0; i < turns; i++) {
    sum = sum / 2 + data[i * blockDim.x + thread_index()];
    marks[i * blockDim.x + thread_index()] = i + blockDim.x;
  }
  out[thread_index()] = sum;
}

int main(int, char **arguments) {
  int count = atoi(arguments[1]), turns = atoi(arguments[2]), all = count * turns;
  float *out = noise(all, 1), *in = noise(all, 2);
  waves<<<1, 32>>>((float2 *)out, in, count, turns);
  show_bits("waves", out, 2 * count);

  long long *totals = noise<long long>(all, 3);
  CHECK(cudaMemcpyToSymbol(table, noise<short>(256, 4), sizeof table, 0, cudaMemcpyDeviceToDevice));
  mixed<<<1, 32>>>(totals, noise<unsigned char>(all, 5), (double2 *)noise<double>(2 * all, 6), count, turns);
  show("mixed", totals, all);

  two_halves<<<1, 32>>>(out, in, noise(all, 7), count, turns);
  show_bits("two halves", out, all);
  alone<<<1, 32>>>(out, in, all);
  show_bits("alone", out, 1);
  strided_rows<<<2, 2>>>(out, in, count, turns);
  show_bits("strided rows", out, count);

  unsigned *sums = noise<unsigned>(count, 8);
  int *marks = noise<int>(all, 9);
  by_block_size<<<1, count>>>(sums, marks, noise<unsigned>(all, 10), turns);
  show("sums", sums, count);
  show("marks", marks, all);
}

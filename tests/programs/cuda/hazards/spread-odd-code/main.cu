// Catches spreading a loop inside a cycle that is no natural loop, launching far more turns than any thread makes,
// needing buffers to be apart that no other pass does, and bounding an index so slowly that the build never ends.
// options: --disable=noalias
// applied: spread in convert: threads of their own
// declined: spread in two_entrances: jumps into
// applied: spread in capped: threads of their own
// applied: spread in downwards: threads of their own
// applied: spread in no_turn: threads of their own
// applied: spread in inner_only: threads of their own
#include "../../helpers.h"

__global__ void convert(float *out, const int *in, int n) {
  int i = thread_index();
  for (int j = 0; j < n; j++) out[i * n + j] = in[j] + i;
}

// Each round's turn `j` overwrites turn `j + 1` of the round before. It is launched with one thread.
__global__ void two_entrances(int *out, int *progress, int skip, int rounds, int n) {
  long round = 0;
  if (skip) goto fill;
step:
  *progress = round += 1;
fill:
  int j = 0;
  do out[round + j] = round * 100 + j;
  while (++j < n);
  if (round < rounds) goto step;
}

// The cap is all that the host knows, and one launch has it far above every length.
__global__ void capped(unsigned *total, const unsigned *lengths, unsigned cap) {
  unsigned i = thread_index(), length = min(lengths[i], cap);
  for (unsigned j = 0; j < length; j++) atomicAdd(total, i * j);
}

__global__ void downwards(int *out, int *ends, int step, int n) {
  int i = thread_index();
  ends[2 * i] = i;
  for (int j = n - 1; j >= i; j -= step) out[i * n + j] += j;
  ends[2 * i + 1] = -i;
}

// A step of zero is harmless where there is no turn.
__global__ void no_turn(int *out, int *calls, int step, int n) {
  int i = thread_index();
  calls[i] = step + i;
  for (int j = 0; j < n; j += step) out[i * n + j] -= j;
}

__global__ void inner_only(unsigned *out, unsigned *rounds, int count, int n) {
  int i = thread_index();
  for (int round = 0; round < count; round++) {
    rounds[i] = i * 3 + round;
    for (int j = 0; j < n; j++) out[i * n + j] = out[i * n + j] * 5 + round;
  }
}

// Each bound rests on the one before. It is launched with one thread.
__global__ void clamped(int *out, int low, int high, int n) {
  for (int j = 0; j < n; j++) {
    int at = thread_index() + j;
#pragma unroll
    for (int step = 0; step < 20; step++) at = min(max(at + high % 3, low + step), high - step);
    out[at] = j;
  }
}

// So does the number of each loop's turns.
__global__ void count_choices(unsigned *counts, int n) {
  for (int a = thread_index(); a < n; a++)
    for (int b = a + 1; b < n; b++)
      for (int c = b + 1; c < n; c++)
        for (int d = c + 1; d < n; d++)
          for (int e = d + 1; e < n; e++)
            for (int f = e + 1; f < n; f++) atomicAdd(&counts[(a + b + c + d + e + f) % 8], 1);
}

int main() {
  constexpr int threads = 16, n = 37, size = threads * n;
  int *out = sequence(size), *few = sequence(2 * n);
  float *reals = sequence<float>(size);
  convert<<<2, 8>>>(reals, few, opaque(n));
  show("converted", reals, size);
  for (int skip : {0, 1}) two_entrances<<<1, 1>>>(out, few, skip, opaque(9), opaque(n));
  show("entrances", out, size);

  unsigned *total = sequence<unsigned>(1), *lengths;
  CHECK(cudaMalloc((void **)&lengths, 1024 * sizeof(unsigned)));
  CHECK(cudaMemset(lengths, 0, 1024 * sizeof(unsigned)));
  fill(lengths, 50, 0);
  for (unsigned cap : {20, 1 << 30}) capped<<<8, 128>>>(total, lengths, cap);
  show("capped", total, 1);

  for (int step : {1, 3, 50}) downwards<<<2, 8>>>(out, few, step, opaque(step == 3 ? 11 : n));
  show("downwards", out, size);
  show("ends", few, 2 * threads);
  for (int step : {2, 0, -1}) no_turn<<<2, 8>>>(out, few, step, step > 0 ? n : step);
  show("no turn", out, size);
  show("calls", few, threads);
  inner_only<<<2, 8>>>((unsigned *)out, (unsigned *)few, opaque(5), opaque(n));
  show("inner", out, size);
  show("rounds", few, threads);
  clamped<<<1, 1>>>(out, opaque(2), opaque(70), opaque(n));
  show("clamped", out, size);
  count_choices<<<1, 3>>>((unsigned *)few, opaque(11));
  show("choices", few, 8);
}

// The independent turns of a thread's loop go to threads of their own.
// targets: cuda hip
// applied: spread in overlap: threads of their own
// applied: spread in correlate: threads of their own
// applied: spread in covary: threads of their own
// applied: spread in lower_triangle: threads of their own
// applied: spread in fill_planes: threads of their own
// applied: spread in backwards: threads of their own
// applied: spread in repeat_rows: threads of their own
// applied: stage in overlap: shared tiles
// runs: overlap*_hetlink
// runs: correlate*_hetlink
// runs: covary*_hetlink
// runs: lower_triangle*_hetlink
// runs: fill_planes*_hetlink
// runs: backwards*_hetlink
// runs: repeat_rows*_hetlink
#include <initializer_list>

#include "../../helpers.h"

constexpr int PITCH = 48;

__global__ void overlap(int *out, const int *table, int rows, int columns) {
  int first = thread_index();
  if (first >= columns) return;
  for (int second = first + 1; second < columns; second++) {
    int sum = 0;
    for (int row = 0; row < rows; row++) sum += table[row * columns + first] ^ table[row * columns + second];
    out[first * columns + second] = sum;
  }
}

// Each result is mirrored. The last thread stores its diagonal element, and makes no turn.
__global__ void correlate(float *out, const float *table, int rows, int columns) {
  int first = thread_index();
  if (first >= columns) return;
  out[first * PITCH + first] = 1;
  for (int second = first + 1; second < columns; second++) {
    out[first * PITCH + second] = 0;
    for (int row = 0; row < rows; row++)
      out[first * PITCH + second] += table[row * PITCH + first] * table[row * PITCH + second];
    out[second * PITCH + first] = out[first * PITCH + second];
  }
}

// In its first turn, a result is its own mirror image.
__global__ void covary(int *out, const int *table, int n) {
  int first = thread_index();
  if (first >= n) return;
  for (int second = first; second < n; second++)
    out[second * n + first] = out[first * n + second] = table[first] * 3 - table[second];
}

__global__ void lower_triangle(int *out, const int *table, unsigned n) {
  unsigned row = thread_index();
  if (row >= n) return;
  for (size_t column = 0; column <= row; column++) out[row * n + column] += table[row] * table[column];
}

// Each turn writes a place in every plane, through a pointer that the loop bumps.
__global__ void fill_planes(int *out, int width, int planes, int height) {
  int row = thread_index();
  if (row >= height) return;
  int *place = out + row * width;
  for (int column = 0; column < width; column++, place++)
    for (int plane = 0; plane < planes; plane++) place[plane * width * height] += column * plane;
}

__global__ void backwards(int *out, int radius, int n) {
  int row = thread_index();
  if (row >= n) return;
  for (int offset = radius; offset >= -radius; offset -= 2) out[row * PITCH + PITCH / 2 + offset] *= offset;
}

// The outer loop carries each element from round to round, so it is the inner loop's turns that are shared out.
__global__ void repeat_rows(unsigned *out, int rounds, int n) {
  int row = thread_index();
  if (row >= n) return;
  for (int round = 0; round < rounds; round++)
    for (int column = 0; column < n; column++) out[row * n + column] = out[row * n + column] * 3 + round;
}

int main() {
  constexpr int size = PITCH * PITCH;
  int *out = sequence(3 * size), *table = sequence(size);
  float *matrix = sequence<float>(size), *samples = sequence<float>(size, -300);
  for (int n : {PITCH, 37, 2, 1}) {
    int blocks = (n + 15) / 16, rows = opaque(n % 7 + 2);
    overlap<<<blocks, 16>>>(out, table, rows, n);
    show("overlap", out, size);
    correlate<<<blocks, 16>>>(matrix, samples, rows, n);
    show("correlate", matrix, size);
    covary<<<blocks, 16>>>(out, table, n);
    show("covary", out, size);
    lower_triangle<<<blocks, 16>>>(out, table, n);
    show("triangle", out, size);
    fill_planes<<<blocks, 16>>>(out, n, opaque(3), n);
    show("planes", out, 3 * size);
    backwards<<<blocks, 16>>>(out, n / 3, n);
    show("backwards", out, size);
    repeat_rows<<<blocks, 16>>>((unsigned *)out, rows, n);
    show("repeated", out, size);
  }
}

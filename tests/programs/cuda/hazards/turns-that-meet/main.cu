// Catches spreading a loop whose turns meet only at some sizes, or only because an index wraps round, and spreading
// that loses a turn or repeats the code around the loop.
// applied: spread in overlapping_rows: threads of their own
// applied: spread in mirrored: threads of their own
// applied: spread in wrapping_index: threads of their own
// applied: spread in at_least_once: threads of their own
// applied: spread in other_stride: grid-stride
// declined: spread in narrow_index: may touch the same
// declined: spread in count_and_fill: may touch the same
// declined: spread in seed_is_overwritten: may touch the same
// declined: spread in last_value: used after
#include "../../helpers.h"

// All but `other_stride` and `at_least_once` are launched with one thread, whose own order decides the result.
__global__ void overlapping_rows(int *out, int pitch, int width, int n) {
  for (int row = 0; row < n; row++)
    for (int column = 0; column < width; column++) out[thread_index() + row * pitch + column] = row * 100 + column;
}

__global__ void mirrored(int *out, int pitch, int n) {
  int first = thread_index();
  for (int second = first; second < n; second++) {
    out[first * pitch + second] = second;
    out[second * pitch + first] = -second;
  }
}

__global__ void wrapping_index(char *out, unsigned stride, unsigned n) {
  for (unsigned j = 0; j < n; j++) out[(unsigned)thread_index() + j * stride] += j;
}

__global__ void narrow_index(int *out, int n) {
  for (int j = 0; j < n; j++) out[(unsigned char)(thread_index() + j)] = j;
}

__global__ void count_and_fill(int *out, int n) {
  int i = thread_index(), count = ++out[i];
  for (int j = 0; j < n; j++) out[i + 1 + j] = count;
}

__global__ void seed_is_overwritten(int *out, int n) {
  int i = thread_index(), seed = out[i + 3];
  for (int j = 0; j < n; j++) out[i + j] = seed + j;
}

__global__ void last_value(int *out, int *last, int n) {
  int i = thread_index(), value = 0;
  for (int j = 0; j < n; j++) value = out[i + j]++;
  last[i] = value;
}

__global__ void at_least_once(int *out, int n) {
  int i = thread_index(), j = i;
  do out[i * 20 + j] += j + 1;
  while (++j < n);
}

// The stride is the grid's size at one launch, and leaves gaps at the other.
__global__ void other_stride(int *out, int factor, int n) {
  for (int i = thread_index(); i < n; i += blockDim.x * gridDim.x * factor) out[i] += i;
}

int main() {
  constexpr int size = 400;
  int *out = sequence(size), *last = sequence(1);
  for (int pitch : {12, 11, 3, 0}) {
    overlapping_rows<<<1, 1>>>(out, pitch, opaque(12), opaque(20));
    show("rows", out, size);
    mirrored<<<1, 1>>>(out, pitch, opaque(12));
    show("mirrored", out, size);
  }
  for (unsigned stride : {1u, 0u}) wrapping_index<<<1, 1>>>((char *)out, stride, opaque(30));
  show("wrapping", out, size);
  narrow_index<<<1, 1>>>(out, opaque(300));
  show("narrow", out, size);
  count_and_fill<<<1, 1>>>(out, opaque(30));
  show("counted", out, size);
  seed_is_overwritten<<<1, 1>>>(out, opaque(30));
  show("seeded", out, size);
  last_value<<<1, 1>>>(out, last, opaque(30));
  show("last", last, 1);
  for (int n : {20, 9, 0}) at_least_once<<<2, 8>>>(out, n);
  show("once", out, size);
  for (int factor : {1, 2}) other_stride<<<2, 8>>>(out, factor, opaque(size));
  show("strides", out, size);
}

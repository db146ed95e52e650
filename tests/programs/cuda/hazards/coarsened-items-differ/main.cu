// Neighbouring threads whose work only looks alike: an index wraps round between them, or one of them would trap or
// read out of bounds if it did what the other does.
// targets: cuda hip
#include "../../helpers.h"

// applied: coarsen in wrap_narrow: neighbouring threads
__global__ void wrap_narrow(int *out, const int *table, int count) {
  int i = thread_index();
  if (i < count) out[i] = table[(unsigned char)(i + 2) + 2] + 1000 * table[(signed char)(i + 1) + 131];
}

// The first two threads' indices are just under 2^32, and their addresses are brought back by `far`.
// applied: coarsen in wrap_unsigned: neighbouring threads
__global__ void wrap_unsigned(int *out, const int *table, size_t far, unsigned count) {
  unsigned i = thread_index();
  if (i < count) out[i] = table[size_t(i - 2) + 2 - (i < 2 ? far : 0)];
}

// applied: coarsen in divide_some
__global__ void divide_some(int *out, const int *table, int length, int count) {
  int i = thread_index();
  if (i >= count) return;
  int divisor = out[i] % 3;
  if (divisor != 0 && i / divisor < length) out[i] = table[i / divisor];
}

// No item reads the pointer, which is null, unless its flag is set.
// applied: coarsen in read_if_asked
__global__ void read_if_asked(int *out, const int *rarely, int count) {
  int i = thread_index();
  if (i < count && out[i] < 0) out[i] = *rarely;
}

int main() {
  for (int offset = 0; offset < opaque(2); offset++) {
    int count = opaque(701), blocks = (count + 63) / 64;
    int *out = sequence(count + offset) + offset, *table = sequence(count + offset, 7) + offset;
    divide_some<<<blocks, 64>>>(out, sequence(99), opaque(99), count);
    read_if_asked<<<blocks, 64>>>(out, opaque<int *>(nullptr), count);
    show("divide_some", out, count);
    wrap_narrow<<<blocks, 64>>>(out, table, count);
    show("wrap_narrow", out, count);
    wrap_unsigned<<<blocks, 64>>>(out, table, opaque(size_t(1) << 32), count);
    show("wrap_unsigned", out, count);
  }
}

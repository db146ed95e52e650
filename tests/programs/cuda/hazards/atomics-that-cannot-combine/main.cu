// Catches combining atomics in ways that hand out duplicate tickets, reorder adds with exchanges, or mishandle wrapping
// and widths.
// applied: noalias in read_back
// applied: division in histogram
// declined: noalias in own_cell
// applied: atomics in histogram: in shared memory
// applied: atomics in wrapping: in a register
// declined: atomics in own_cell: another access
// declined: atomics in drain: another access
#include "../../checks.h"

constexpr int N = 1 << 16;
typedef unsigned long long Wide;

// Each ticket is taken exactly once.
__global__ void tickets(unsigned *counter, unsigned *seen, const unsigned *in) {
  if (in[TID] % 3) atomicAdd(seen + atomicAdd(counter, 1), 1);
}

__global__ void reserve(unsigned *counter, unsigned *seen, const unsigned *in) {
  if (in[TID] % 8) return;
  unsigned n = in[TID] / 8 % 5, at = atomicAdd(counter, n);
  for (unsigned j = 0; j < n; j++) atomicAdd(seen + at + j, 1);
}

// Program order decides each result.
__global__ void own_cell(unsigned *cells, const unsigned *in, int n) {
  for (int j = 0; j < n; j++) {
    unsigned v = in[(TID + j) % N];
    atomicAdd(cells + TID, v);
    if (v % 11 == 0) atomicExch(cells + TID, j);
    if (v % 7 == 0) atomicXor(cells + TID, v >> 3);
  }
}

// Every add is followed by a drain.
__global__ void drain(unsigned *cell, unsigned *total, const unsigned *in) {
  atomicAdd(cell, in[TID]);
  atomicAdd(total, atomicExch(cell, 0));
}

__global__ void read_back(unsigned *add, const volatile unsigned *look, unsigned *out, int n) {
  for (int j = 0; j < n; j++) {
    atomicAdd(add + TID, j);
    out[TID] = out[TID] * 3 + look[TID];
  }
}

__global__ void wrapping(unsigned *c, const unsigned *in) {
  unsigned v = in[TID];
  atomicInc(c, 999);
  atomicDec(c + 1, 76);
  atomicSub(c + 2, v);
  atomicAdd(c + 3, v);
  atomicAdd((Wide *)(c + 4), Wide(v));
  atomicAdd((Wide *)(c + 6), Wide((long long)int(v)));
  atomicMin((int *)c + 8, int(v));
  atomicMax(c + 9, v);
  atomicMax((int *)c + 10, int(v));
  if (v % 97 == 0) atomicAdd(c + 11, 1);
}

__global__ void histogram(unsigned *bins, const unsigned *in, unsigned count, unsigned n) {
  if (TID >= n || in[TID] % 5 == 0) return;  // Any lane may be missing, lane 0 too.
  atomicAdd(bins + in[TID] % count, TID);
}

__global__ void same_value(unsigned *out, const unsigned *in) { out[TID / 8] = in[TID / 8] * 3 + 1; }

int main() {
  unsigned *in = make<unsigned>(N, 1), *out = make<unsigned>(N, 2), *cells = make<unsigned>(N, 3);
  auto clear = [&] {
    OK(cudaMemset(out, 0, N * 4));
    OK(cudaMemset(cells, 0, N * 4));
  };
  for (int block : {256, 40}) {
    int blocks = N / block;
    clear();
    tickets<<<blocks, block>>>(cells, out, in);
    show("tickets", out, N * 4);
    show("counter", cells, 4);

    clear();
    reserve<<<blocks, block>>>(cells, out, in);
    show("ranges", out, N * 4);
    show("counter", cells, 4);

    clear();
    own_cell<<<blocks, block>>>(cells, in, opaque(50));
    show("add and exchange", cells, N * 4);

    clear();
    drain<<<blocks, block>>>(cells, opaque(cells + 1), in);
    show("drained", cells, 8);

    clear();
    read_back<<<blocks, block>>>(in, opaque(in), out, opaque(20));
    show("read back", out, N * 4);

    clear();
    wrapping<<<blocks, block>>>(cells, in);
    show("wrapping", cells, 48);

    for (unsigned count : {1, 3, 257, N}) {
      histogram<<<blocks, block>>>(out, in, count, opaque(N - 99));
      show("histogram", out, N * 4);
    }
    same_value<<<blocks, block>>>(out, in);
    show("eight stores of one value", out, N * 4);
  }
}

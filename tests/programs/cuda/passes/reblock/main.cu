// Kernels whose threads can run in another geometry, at sizes that are multiples of nothing.
// targets: cuda cuda-rdc hip
#include "../../helpers.h"
#include <initializer_list>

// applied: reblock in transposed: warps lie along
__global__ void transposed(int *out, const int *in, int rows, int columns) {
  int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
  if (row < rows && column < columns) out[row * columns + column] += 3 * in[row * columns + column] + row;
}

// applied: reblock in corner: idle blocks are not launched
// applied: reblock in corner: small blocks are packed
__global__ void corner(int *cells, int size, int pivot) {
  int column = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  if (row > pivot && row < size && column > pivot && column < size) cells[row * size + column] -= cells[pivot * size + column];
}

// applied: reblock in interior: small blocks are packed
__global__ void interior(int *out, const int *in, size_t count) {
  size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
  if (i == 0 || i + 1 >= count) return;
  out[i] = in[i - 1] + in[i + 1];
}

// The indices are used separately, and the kernel must still see the original's sizes.
// applied: reblock in labelled: small blocks are packed
__global__ void labelled(int *out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = threadIdx.x + 10 * blockIdx.x + 1000 * blockDim.x + 100000 * gridDim.x;
}

// applied: reblock in repeated: only repeat
__global__ void repeated(int *out, int count) {
  int i = thread_index();
  if (i < count) out[i] = i * i;
}

// Here each copy counts.
// not-applied: reblock in counted: only repeat
__global__ void counted(int *out, int count) {
  int i = thread_index();
  if (i < count) atomicAdd(&out[i], i);
}

// declined: reblock in reversed: work together
__global__ void reversed(int *cells) {
  __shared__ int copy[8];
  copy[threadIdx.x] = cells[thread_index()];
  __syncthreads();
  cells[thread_index()] = copy[7 - threadIdx.x];
}

// declined: reblock in ticketed: the result of an atomic
__global__ void ticketed(int *tickets) { tickets[1 + atomicAdd(tickets, 1)] = 7; }

int main() {
  const int count = 1900;
  int *out = sequence(count, 0), *in = sequence(count, 5);
  ticketed<<<3, 5>>>(out);
  show("ticketed", out, count);
  // The second grid is too small for the data.
  for (int blocks : {5, 3}) transposed<<<dim3(blocks, 11), dim3(8, 4)>>>(out, in, opaque(37), opaque(43));
  show("transposed", out, count);
  for (int pivot : {0, 17, 41, 42, 50}) corner<<<dim3(11, 11), dim3(4, 4)>>>(out, opaque(43), opaque(pivot));
  show("corner", out, count);
  for (size_t length : {0, 1, 2, 3, 777}) interior<<<99, 8>>>(out, in, opaque(length));
  show("interior", out, count);
  labelled<<<opaque(71), 7>>>(out);
  show("labelled", out, count);
  repeated<<<4, dim3(32, 8)>>>(out, opaque(101));
  show("repeated", out, count);
  for (int copies : {1, 3}) counted<<<dim3(4, opaque(copies)), 32>>>(out, opaque(101));
  show("counted", out, count);
  reversed<<<9, 8>>>(out);
  show("reversed", out, count);
}

// A grid-stride loop's variable names the work, so it becomes the logical thread's index.
// targets: cuda hip
// applied: spread in add: grid-stride
// applied: spread in add_wide: grid-stride
// applied: spread in add_plane: grid-stride
// applied: coarsen in add_plane: wide accesses
// applied: spread in transpose: at most one turn
// applied: spread in mark_owner: threads of their own
// runs: add*_hetlink
// runs: add_wide*_hetlink
// runs: transpose*_hetlink
// runs: mark_owner*_hetlink
#include <initializer_list>

#include "../../helpers.h"

__global__ void add(int *sums, const int *values, int n) {
  for (int i = thread_index(); i < n; i += blockDim.x * gridDim.x) sums[i] += values[i];
}

__global__ void add_wide(int *sums, const int *values, size_t n) {
  for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x) sums[i] += 3 * values[i];
}

__global__ void add_plane(int *sums, const int *values, int width, int height) {
  for (int y = blockIdx.y * blockDim.y + threadIdx.y; y < height; y += blockDim.y * gridDim.y)
    for (int x = thread_index(); x < width; x += blockDim.x * gridDim.x) sums[y * width + x] += values[x] * y;
}

// Nothing shows that the turns store to different places, so the variant needs a thread for each.
__global__ void transpose(int *out, const int *values, int width, int height) {
  for (int i = thread_index(); i < width * height; i += blockDim.x * gridDim.x)
    out[i % width * height + i / width] = values[i];
}

// Here it matters which thread makes a turn.
__global__ void mark_owner(int *out, int n) {
  int own = thread_index();
  for (int i = own; i < n; i += blockDim.x * gridDim.x) out[i] += own;
}

int main() {
  constexpr int size = 1517;
  int *out = sequence(size), *values = sequence(size, 5);
  for (int blocks : {1, 7, 40}) {
    add<<<blocks, 48>>>(out, values, size - blocks);
    show("add", out, size);
    add_wide<<<blocks, 48>>>(out, values, size - blocks);
    show("wide", out, size);
    add_plane<<<dim3(blocks, 3), dim3(8, 2)>>>(out, values, 29 + blocks, opaque(21));
    show("plane", out, size);
    transpose<<<blocks, 48>>>(out, values, opaque(37), opaque(41));
    show("transpose", out, size);
    mark_owner<<<blocks, 48>>>(out, size - blocks);
    show("owners", out, size);
  }
}

// One byte a thread, in small blocks: bound by the rate at which blocks start, and by too few bytes in flight.
//
// arguments: 10007 45
// arguments: 16384 19
// arguments: 3 45
#include "../shape.cuh"

// applied: coarsen in brighten: the work of 16 neighbouring threads
__global__ void brighten(unsigned char *out, const unsigned char *in, int gain, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = min(in[i] * gain >> 4, 255);
}

#ifdef BY_HAND
// Four items a block apart. All loads come before the first store. This needs no alignment.
__global__ void brighten_strided(unsigned char *__restrict__ out, const unsigned char *__restrict__ in, int gain) {
  int first = blockIdx.x * 1024 + threadIdx.x, values[4];
  for (int item = 0; item < 4; item++) values[item] = in[first + item * 256];
  for (int item = 0; item < 4; item++) out[first + item * 256] = min(values[item] * gain >> 4, 255);
}

// Sixteen neighbours, with one 16-byte load and one store.
__global__ void brighten_wide(uint4 *__restrict__ out, const uint4 *__restrict__ in, int gain) {
  int i = blockIdx.x * 256 + threadIdx.x;
  uint4 word = in[i];
  unsigned char values[16];
  __builtin_memcpy(values, &word, 16);
  for (int item = 0; item < 16; item++) values[item] = min(values[item] * gain >> 4, 255);
  __builtin_memcpy(&word, values, 16);
  out[i] = word;
}
#endif

int main(int argc, char **argv) {
  int count = argument(argc, argv, 1, 1 << 26), gain = argument(argc, argv, 2, 45);
  auto *in = filled<unsigned char>(count, 1, 256), *out = filled<unsigned char>(count, 2);
  measure("original", out, count, [&] { brighten<<<(count + 63) / 64, 64>>>(out, in, gain, count); });
#ifdef BY_HAND
  measure("reblock", out, count, [&] { brighten<<<count / 512, 512>>>(out, in, gain, count); });
  measure("coarsen-strided", out, count, [&] { brighten_strided<<<count / 1024, 256>>>(out, in, gain); });
  measure("coarsen-wide", out, count, [&] { brighten_wide<<<count / 4096, 256>>>((uint4 *)out, (uint4 *)in, gain); });
#endif
}

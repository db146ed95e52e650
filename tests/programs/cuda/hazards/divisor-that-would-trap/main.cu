// The divisor is itself a quotient, which the kernel computes only where it is defined. The host must not trap on it.
// A divisor in a struct that the kernel changes, or in a buffer, is not the host's to know.
// targets: cuda hip
#include "../../helpers.h"

// applied: division in per_share: an expression of argument 2 and argument 3
__global__ void per_share(int *values, int total, int parts) {
  if (parts != 0 && parts != -1) values[thread_index()] /= total / parts;
}

struct Bases {
  int of[4];
};

// not-applied: division in changed_member
__global__ void changed_member(int *values, Bases bases) {
  bases.of[threadIdx.x] += 5;
  values[thread_index()] /= bases.of[1];
}

// declined: division in from_memory: not fixed for the launch
__global__ void from_memory(int *values, const int *divisor) { values[thread_index()] /= *divisor; }

int main() {
  int *values = sequence(4, 9000);
  per_share<<<1, 4>>>(values, opaque(12), opaque(0));
  per_share<<<1, 4>>>(values, opaque(-2147483647 - 1), opaque(-1));
  per_share<<<1, 4>>>(values, opaque(12), opaque(-4));
  show("shared", values, 4);
  changed_member<<<1, 4>>>(values, Bases{{1, opaque(2), 3, 4}});
  show("member", values, 4);
  from_memory<<<1, 4>>>(values, sequence(1, 10));
  show("memory", values, 4);
}

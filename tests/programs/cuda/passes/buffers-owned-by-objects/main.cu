// The buffers are members of objects on the heap, and the launch is in a virtual method.
#include "../../helpers.h"

// applied: noalias in accumulate
// runs: accumulate*_hetlink
// no-store-in-loop: accumulate
__global__ void accumulate(int *sums, const int *values, int n) {
  for (int j = 0; j < n; j++) sums[thread_index()] += values[j];
}

struct Buffer {
  int *data, count;

  explicit Buffer(int count) : data(sequence(count)), count(count) {}
  ~Buffer() { CHECK(cudaFree(data)); }
};

struct Solver {
  Buffer sums{8}, values{opaque(20)};

  virtual void step() { accumulate<<<2, 4>>>(sums.data, values.data, values.count); }
  virtual ~Solver() = default;
};

int main() {
  Solver *solver = opaque(new Solver);
  solver->step();
  show("sums", solver->sums.data, 8);
  delete solver;
}

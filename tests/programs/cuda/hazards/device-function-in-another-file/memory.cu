#include "../../helpers.h"

__device__ int *remembered;

__device__ void remember(int *pointer) { remembered = pointer; }
__device__ __attribute__((noinline)) void bump_remembered() { ++*remembered; }

// What any program for CUDA or HIP starts with.
#ifdef __HIP__
#include "../../../programs/cuda/cuda_on_hip.h"

// There is no maths library for HIP here, so a polynomial stands in for each of CUDA's functions.
#define STAND_IN(name) __device__ inline float name(float x) { return x * x * 0.3f + x; }
STAND_IN(__expf) STAND_IN(__sinf) STAND_IN(__log2f) STAND_IN(rsqrtf) STAND_IN(expf) STAND_IN(tanhf)
#endif

#define ON_DEVICE __device__
#define ON_HOST_TOO __host__
#include "common.h"

#include "block.h"

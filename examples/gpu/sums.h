// The program is CUDA, and also builds as HIP.
#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define cudaMalloc hipMalloc
#define cudaMemcpy hipMemcpy
#define cudaMemcpyDefault hipMemcpyDefault
#endif

constexpr int ROWS = 64, WIDTH = 256;

// Sums each row of a matrix that is on the device.
void sum_rows(float *sums, const float *matrix);

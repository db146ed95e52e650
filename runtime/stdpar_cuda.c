// Binds host globals through the CUDA runtime.

#define API(name) cuda##name
#define SUPPORT(name) __hetlink_stdpar_cuda_##name
// A name that starts as the one above does is made local to each file.
#define SHARED(name) __shared_hetlink_stdpar_cuda_##name

#include "stdpar.h"

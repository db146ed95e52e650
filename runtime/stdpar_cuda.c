// Binds host globals through the CUDA runtime.

#define API(name) cuda##name
#define EXPORTED(name) __hetlink_stdpar_cuda_##name

#include "stdpar.h"

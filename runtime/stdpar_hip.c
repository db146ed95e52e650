// Binds host globals through the HIP runtime.

#define API(name) hip##name
#define EXPORTED(name) __hetlink_stdpar_hip_##name

#include "stdpar.h"

// Binds host globals through the HIP runtime.

#define API(name) hip##name
#define SUPPORT(name) __hetlink_stdpar_hip_##name
// A name that starts as the one above does is made local to each file.
#define SHARED(name) __shared_hetlink_stdpar_hip_##name

#include "stdpar.h"

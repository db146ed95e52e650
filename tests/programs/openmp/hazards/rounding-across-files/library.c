#include <math.h>

#pragma omp begin declare target
const float input = 0.7f;
float activate(int tenths) { return tanhf(tenths * 0.1f); }
float activate_at(const float *place) { return tanhf(*place); }
float default_input(void) { return 0.7f; }
#pragma omp end declare target

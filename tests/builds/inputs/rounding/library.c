#include <math.h>

#define TEN(x) x, x, x, x, x, x, x, x, x, x

#pragma omp begin declare target
extern float setting;
const float weights[20] = {TEN(0.7f), TEN(0.7f)};

float activate(int tenths) { return tanhf(tenths * 0.1f); }
float activate_here(void) { return activate(7) + tanhf(setting); }

void activate_weights(float *found) {
  for (int i = 0; i < 20; i++) found[i] = tanhf(weights[i]);
}
#pragma omp end declare target

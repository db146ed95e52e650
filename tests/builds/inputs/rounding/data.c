// A file with no function, which so has no attribute to say how it was compiled.
#define TEN(x) x, x, x, x, x, x, x, x, x, x

#pragma omp begin declare target
const float input = 0.7f;
const int tenths = 7;
float setting = 0.7f;
const float table[200] = {TEN(TEN(0.7f)), TEN(TEN(0.7f))};
#pragma omp end declare target

#include "field.h"

void Field::advect(const Field &from, const Field &wind) {
  const float *old = from.values, *speed = wind.values;
#pragma omp target teams distribute parallel for map(values[0 : count]) map(to : old[0 : count], speed[0 : count])
  for (int at = side; at < count; at++)
    values[at] = old[at] - 0.4f * speed[at] * (2 * old[at] - old[at - 1] - old[at - side]);
}

void Field::decay(float rate) {
#pragma omp target teams distribute parallel for map(values[0 : count])
  for (int at = 0; at < count; at++)
    values[at] *= 1 - rate;
}

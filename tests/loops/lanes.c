#include "compare.h"

KERNEL(window) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < a * 3; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += in[i + j] * in[j] + in[500 - i + j] - in[2 * i + j];
    out[i] = sum;
  }
}

KERNEL(product) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < c + 1; i++)
    for (int j = 0; j < a; j++)
      for (int k = 0; k < b; k++)
        out[i * a + j] += in[i * b + k] * in[1000 + k * a + j];
}

KERNEL(row_sums) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < a; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += in[i * b + j] * in[j];
    out[i] = sum;
  }
}

KERNEL(nearest) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < a; i++) {
    float least = INFINITY;
    int best = -1;
    for (int j = 0; j < b; j++)
      if (fabsf(in[i] - in[200 + j]) < least)
        least = fabsf(in[i] - in[200 + j]), best = j;
    out[i] = best + expf(-least);
  }
}

KERNEL(bordered) {
#pragma omp target teams distribute parallel for collapse(2) MAPS
  for (int y = 0; y < c + 1; y++)
    for (int x = 0; x < 2 * a; x++) {
      float sum = 0;
      for (int dx = -b / 8; dx <= b / 8; dx++)
        if (x + dx >= 0 && x + dx < 2 * a)
          sum += in[y * 2 * a + x + dx];
      out[y * 2 * a + x] = sum;
    }
}

KERNEL(clamped) {
#pragma omp target teams distribute parallel for MAPS
  for (int x = 0; x < 2 * a; x++) {
    float sum = 0;
    for (int dx = -b / 8; dx <= b / 8; dx++) {
      int at = x + dx < 0 ? 0 : x + dx;
      sum = sum * 0.5f + in[at > 2 * a - 1 ? 2 * a - 1 : at];
    }
    out[x] = sum;
  }
}

// An 8-bit index wraps round in the middle of the lanes.
KERNEL(wrapping) {
#pragma omp target teams distribute parallel for MAPS
  for (unsigned i = 0; i < 4u * a; i++) {
    float sum = 0;
    for (unsigned j = 0; j < (unsigned)b; j++)
      sum += in[(uint8_t)(i + j)] + in[200 + (int8_t)(i + j)];
    out[i] = sum;
  }
}

KERNEL(triangle) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < 2 * a; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += j < i ? in[j] * i : 1;
    out[i] = sum;
  }
}

KERNEL(escape_time) {
#pragma omp target teams distribute parallel for MAPS
  for (int i = 0; i < 2 * a; i++) {
    float x = 0, y = 0, start = in[i] / 100;
    int steps = 0;
    for (; steps < b && x * x + y * y < 4; steps++) {
      float next = x * x - y * y + start;
      y = 2 * x * y + c * 0.25f, x = next;
    }
    out[i] = steps + x;
  }
}

// `missing` points nowhere, and no item reads it.
KERNEL(branches) {
  const float *missing = 0;
#pragma omp target teams distribute parallel for is_device_ptr(missing) MAPS
  for (int i = 0; i < 2 * a; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++) {
      float value = in[i + j];
      if (value > 1000 * (c + 1))
        sum += ((const float *)((uintptr_t)missing + c))[j];
      else if (value > 50)
        for (int k = 0; k < c; k++)
          sum = sum / 2 + in[k];
      else
        switch ((int)value & 7) {
        case 1: sum += in[j]; break;
        case 2: sum -= value; break;
        case 5: sum = -sum; break;
        }
    }
    out[i] = sum;
  }
}

// What is written overlaps what is read in some rounds, from below or from above.
KERNEL(shifted) {
  int shift = c ? 200 + (c - 2) * b + a / 2 : 1000;
#pragma omp target parallel for num_threads(1) MAPS
  for (int i = 0; i < 2 * a; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += out[200 + i + j] / 64 - out[200 + j] / 128;
    out[shift + i] = sum;
  }
}

// The items read one member of every struct, and write another of their own.
KERNEL(members) {
#pragma omp target parallel for num_threads(1) MAPS
  for (int i = 0; i < a; i++) {
    struct body { float position, velocity, mass; } *bodies = (struct body *)out;
    float pull = 0;
    for (int j = 0; j < b; j++)
      pull += (bodies[j].position - bodies[i].position) * bodies[j].mass;
    bodies[i].velocity += pull;
  }
}

// On one thread each item may use what the one before has written.
KERNEL(recurrence) {
#pragma omp target parallel for num_threads(1) MAPS
  for (int i = 0; i < a; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += out[i + j] / 64;
    out[i + b] = sum;
  }
}

KERNEL(hazard_carried) {
#pragma omp target MAPS
  {
    float sum = 0;
    for (int i = 0; i < a; i++) {
      for (int j = 0; j < b; j++)
        sum = sum / 2 + in[i + j];
      out[i] = sum;
    }
  }
}

// Running ahead would read past where the program stops.
KERNEL(hazard_early_exit) {
#pragma omp target MAPS
  for (int i = 0; i < INT_MAX / 2; i++) {
    float sum = 0;
    for (int j = 0; j < b; j++)
      sum += in[i + j];
    out[i] = sum;
    if (in[i] > 140 - a)
      break;
  }
}

int main(void) {
  COMPARE(window), COMPARE(product), COMPARE(row_sums), COMPARE(nearest), COMPARE(bordered), COMPARE(clamped);
  COMPARE(wrapping), COMPARE(triangle), COMPARE(escape_time), COMPARE(branches), COMPARE(members), COMPARE(shifted);
  COMPARE(recurrence), COMPARE(hazard_carried), COMPARE(hazard_early_exit);
  puts("all agree");
}

// Catches hetlink's link-time optimisation carrying a constant into the maths library, on the host and in a kernel
// that has no clone. Stock clang compiles each file alone.
// options: --disable=constants,noalias,device-globals
// applied: unused-arguments
#include <math.h>
#include <stdio.h>

#pragma omp begin declare target
float activate(int tenths);
float activate_at(const float *place);
float default_input(void);
extern const float input;
#pragma omp end declare target

static volatile float hidden_input = 0.7f;

static void show(const char *label, const float *found) {
  for (int i = 0; i < 4; i++) printf("%s %d: %s\n", label, i, found[i] == tanhf(hidden_input) ? "agree" : "differ");
}

#define FILL(found)                                                                                 \
  {                                                                                                 \
    float local = 0.7f;                                                                             \
    found[0] = activate(7), found[1] = activate_at(&local);                                         \
    found[2] = tanhf(default_input()), found[3] = tanhf(input);                                     \
  }

int main(int argc, char **argv) {
  float on_host[4], on_device[4];
  FILL(on_host)
#pragma omp target map(from: on_device) firstprivate(argc)
  FILL(on_device)
  show("host", on_host), show("device", on_device);
}

// Prints results whose last bit shows which constants the compiler saw. It computes `tanhf(0.7f)` more exactly than the
// C library does, and fuses no product of two constants.
#include <math.h>
#include <stdio.h>

#pragma omp begin declare target
extern const float input, table[200], weights[20];
extern const int tenths;
extern float setting;
float activate(int tenths), activate_here(void);
void activate_weights(float *found);

__attribute__((noinline)) static float excess(float limit) { return input * input - limit; }

__attribute__((noinline)) static void activate_tables(float *found) {
  for (int i = 0; i < 200; i++) found[i] = tanhf(table[i]);
  for (int i = 0; i < 20; i++) found[200 + i] = tanhf(weights[i]);
}

__attribute__((noinline)) static void fill(float *found, float limit) {
  float many[220];
  found[0] = tanhf(input), found[1] = tanhf(tenths * 0.1f), found[2] = tanhf(setting);
  found[3] = activate(7), found[4] = activate_here(), found[5] = excess(limit);
  activate_tables(many), found[6] = many[3], found[7] = many[203];
  activate_weights(many), found[8] = many[3];
}
#pragma omp end declare target

// This kernel is worth a clone.
__attribute__((noinline)) void add_up(float *sums, const float *terms, int count) {
#pragma omp target teams distribute parallel for map(tofrom: sums[:2 * count]) map(to: terms[:count])
  for (int i = 0; i < count; i++) {
    for (int j = 0; j < count; j++) sums[2 * i] += terms[j];
    sums[2 * i] += tanhf(input), sums[2 * i + 1] = activate(7);
  }
}

int main(int argc, char **argv) {
  static float on_host[9], on_device[9], sums[200], terms[100];
  float limit = 0.49f * argc;
  fill(on_host, limit);
#pragma omp target map(from: on_device)
  fill(on_device, limit);
  for (int i = 0; i < 9; i++) printf("%d: %a %a\n", i, on_host[i], on_device[i]);
  add_up(sums, terms, 50 * argc);
  printf("%a %a\n", sums[0], sums[1]);
}

// Two chemicals that react and spread. The host reads one of them at every hundredth step.
// Arguments: SIDE STEPS
#include "by_hand.h"
#include "workload.h"

struct state {
  float *food, *growth;
};

static void advance(struct state from, struct state to, int side) {
  int cells = side * side;
  float *food = from.food, *growth = from.growth, *next_food = to.food, *next_growth = to.growth;
#pragma omp target teams distribute parallel for map(food[0 : cells], growth[0 : cells], next_food[0 : cells], next_growth[0 : cells])
  for (int at = side; at < cells - side; at++) {
    float eaten = food[at] * growth[at] * growth[at];
    float food_around = food[at - 1] + food[at + 1] + food[at - side] + food[at + side];
    float growth_around = growth[at - 1] + growth[at + 1] + growth[at - side] + growth[at + side];
    next_food[at] = food[at] + 0.1f * (food_around - 4 * food[at]) - 0.2f * eaten + 0.01f * (1 - food[at]);
    next_growth[at] = growth[at] + 0.05f * (growth_around - 4 * growth[at]) + 0.2f * eaten - 0.02f * growth[at];
  }
}

static float *random_field(int cells) {
  float *field = malloc(cells * sizeof(float));
  fill_random(field, cells);
  return field;
}

int main(int argc, char **argv) {
  int side = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  int cells = side * side;
  float *a = random_field(cells), *b = random_field(cells), *c = random_field(cells), *d = random_field(cells);
  struct state states[2] = {{a, b}, {c, d}};

  BY_HAND(omp target data map(to : a[0 : cells], b[0 : cells], c[0 : cells], d[0 : cells]))
  for (int step = 1; step <= steps; step++) {
    advance(states[1 - step % 2], states[step % 2], side);
    if (step % 100 == 0) {
      float *growth = states[step % 2].growth;
      BY_HAND(omp target update from(growth[0 : cells]))
      print_checksum(growth, cells * sizeof(float));
    }
  }
}

// Sound in a layered medium, on static arrays with no map clause. The host drives one cell and listens at another.
// Arguments: ROWS STEPS
#include "by_hand.h"
#include "workload.h"

enum { SIDE = 768 };
static float pressure[SIDE][SIDE], flow_x[SIDE][SIDE], flow_y[SIDE][SIDE], stiffness[SIDE][SIDE];

int main(int argc, char **argv) {
  int rows = integer_argument(argc, argv, 1);
  int steps = integer_argument(argc, argv, 2);

  fill_random(&pressure[0][0], SIDE * SIDE);
  for (int y = 0; y < SIDE; y++)
    for (int x = 0; x < SIDE; x++)
      stiffness[y][x] = y / 32 % 2 ? 0.3f : 0.4f;

  float heard = 0;
  BY_HAND(omp target data map(pressure) map(to : flow_x, flow_y, stiffness))
  for (int step = 0; step < steps; step++) {
    pressure[20][20] = step % 16 < 8 ? 1 : -1;
    BY_HAND(omp target update to(pressure[20][20]))
#pragma omp target teams distribute parallel for
    for (int y = 0; y < rows - 1; y++)
      for (int x = 0; x < SIDE - 1; x++) {
        flow_x[y][x] -= 0.5f * (pressure[y][x + 1] - pressure[y][x]);
        flow_y[y][x] -= 0.5f * (pressure[y + 1][x] - pressure[y][x]);
      }
#pragma omp target teams distribute parallel for
    for (int y = 1; y < rows; y++)
      for (int x = 1; x < SIDE; x++)
        pressure[y][x] -= stiffness[y][x] * (flow_x[y][x] - flow_x[y][x - 1] + flow_y[y][x] - flow_y[y - 1][x]);
    BY_HAND(omp target update from(pressure[40][50]))
    heard += pressure[40][50];
  }

  printf("heard %g\n", heard);
  print_checksum(pressure, sizeof pressure);
}

// Floyd-Warshall, with one flat loop over the distance matrix that finds its row and column with / and %.
// Arguments: NODES
#include "workload.h"

static void relax_through(int via, int *distance, int nodes) {
#pragma omp target teams distribute parallel for
  for (int pair = 0; pair < nodes * nodes; pair++) {
    int from = pair / nodes, to = pair % nodes;
    int detour = distance[from * nodes + via] + distance[via * nodes + to];
    if (detour < distance[pair])
      distance[pair] = detour;
  }
}

int main(int argc, char **argv) {
  int nodes = integer_argument(argc, argv, 1);

  int *distance = malloc(nodes * nodes * sizeof(int));
  for (int from = 0; from < nodes; from++)
    for (int to = 0; to < nodes; to++)
      distance[from * nodes + to] = from == to ? 0 : 1 + next_random() % 1000;

#pragma omp target data map(distance[0 : nodes * nodes])
  for (int via = 0; via < nodes; via++)
    relax_through(via, distance, nodes);

  print_checksum(distance, nodes * nodes * sizeof(int));
}

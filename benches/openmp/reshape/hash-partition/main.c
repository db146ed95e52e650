// Sends each key to a shard and to a slot in it, as a database does before a join. Both counts are run-time values.
// Arguments: KEYS SHARDS SLOTS REPEATS
#include "workload.h"

static void place(const uint32_t *keys, uint32_t *places, int count, uint32_t shards, uint32_t slots, uint32_t seed) {
#pragma omp target teams distribute parallel for
  for (int i = 0; i < count; i++) {
    uint32_t hash = (keys[i] ^ seed) * 2654435761u;
    places[i] = hash % shards * slots + hash / shards % slots;
  }
}

int main(int argc, char **argv) {
  int count = integer_argument(argc, argv, 1);
  uint32_t shards = integer_argument(argc, argv, 2), slots = integer_argument(argc, argv, 3);
  int repeats = integer_argument(argc, argv, 4);

  uint32_t *keys = malloc(count * sizeof(uint32_t)), *places = malloc(count * sizeof(uint32_t));
  for (int i = 0; i < count; i++)
    keys[i] = next_random();

#pragma omp target data map(to : keys[0 : count]) map(from : places[0 : count])
  for (int repeat = 0; repeat < repeats; repeat++)
    place(keys, places, count, shards, slots, repeat);

  print_checksum(places, count * sizeof(uint32_t));
}

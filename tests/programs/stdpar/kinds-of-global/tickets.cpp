#include "shared.h"

void take_tickets_elsewhere(int *tickets) {
  tickets[0] = next_ticket();
  for_each_index(1, [=](int) { tickets[1] = next_ticket(), inline_count++; });
}

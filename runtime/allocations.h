// The guard that CUDA and HIP share: whether a launch's pointers lie in different allocations.
// The driver is asked at every launch, so nothing depends on seeing each allocation and release.

#include <stddef.h>
#include <stdint.h>

struct range {
  uintptr_t begin, end;
};

// The device allocation that holds an address, or an empty range.
static struct range allocation_at(uintptr_t address);

// `conflicts[i]` has a bit for each buffer that must not share the allocation of buffer i.
//
// Allocations are often adjacent, and a pointer to the start of one is then also a pointer past the end of another,
// which a kernel may index backwards. `forwards` has a bit for each buffer of which that is ruled out.
static bool in_different_allocations(const uintptr_t *buffers, const uint64_t *conflicts, uint32_t count,
                                     uint64_t forwards) {
  for (uint32_t own = 0; own < count; own++) {
    if (!conflicts[own] || !buffers[own])
      continue;
    struct range range = allocation_at(buffers[own]);
    if (range.begin == range.end)
      return false;
    if (buffers[own] == range.begin && !(forwards >> own & 1)) {
      struct range below = allocation_at(range.begin - 1);
      if (below.begin != below.end)
        range.begin = below.begin;
    }
    for (uint32_t other = 0; other < count; other++) {
      uintptr_t end = range.end + !(forwards >> other & 1);
      if (conflicts[own] >> other & 1 && range.begin <= buffers[other] && buffers[other] < end)
        return false;
    }
  }
  return true;
}

// Follows each warp's accesses through the banks and the caches.
#pragma once

#include <unordered_map>

#include "counts.h"

namespace mock::inline counting {

// How one warp's access is served.
struct Service {
  unsigned wavefronts =
      0;  // The cycles for which it holds shared memory and the first-level cache, which are one unit.
  bool is_global = false;
  bool leaves_multiprocessor = false;
};

// Blocks share nothing in the first-level cache. Within one, a sector is fetched by the first warp to read it, and
// again if that warp returns to it after all resident warps, going at its pace, would have filled the cache.
class Requests {
 public:
  Requests(RunningGrid &grid, Counts &counts) : grid(grid), counts(counts), residence(grid.launch) {}

  // `warp_fetches` is the warp's own count of fetched sectors.
  Service serve(const Warp &warp, const Instruction &instruction, const Cost &cost, Lanes lanes,
                uint32_t &warp_fetches);
  // Scaled up from the blocks that ran, but to no more than each allocation holds.
  Footprint footprint() const;

 private:
  struct Request;
  struct Allocation {
    double sectors = 0, touched = 0, read = 0, written = 0;
  };
  struct Sector {
    uint64_t reader = -1;  // The last warp to read it, counting through the grid.
    uint32_t read_at = 0;  // That warp's count of fetched sectors.
    bool is_read = false, is_written = false;
  };
  struct Line {
    std::array<Sector, line_bytes / sector_bytes> sectors;
    Allocation *allocation = nullptr;
    uint64_t atomic_turns = 0;
  };

  Service serve_shared(const Request &request, const Cost &cost);
  Service serve_global(const Warp &warp, const Request &request, const Cost &cost, uint32_t &warp_fetches);
  bool fetches(const Warp &warp, Sector &sector, uint32_t &warp_fetches);
  Line &line_at(Word address);

  RunningGrid &grid;
  Counts &counts;
  const Residence residence;
  std::unordered_map<Word, Line> lines;
  std::map<Word, Allocation> allocations;
  double evicted_sectors = 0;  // Those read again once the second-level cache has lost them.
};

}  // namespace mock::inline counting

// Global memory as one launch sees it: which addresses are valid, and the cells that record accesses to them.
#pragma once

#include "races.h"

namespace mock {

// Zeroed memory for a module's variable, or for a kernel's `malloc`.
char *allocate_on_device(size_t size, size_t alignment, bool is_writable);
void free_on_device(char *start);

// What a launch has done to one allocation.
struct Traffic {
  bool is_checked = true, is_written = false;
  size_t recorded_accesses = 0;

  // Most accesses of a large launch read its inputs, so the later reads of what it has not written go unrecorded.
  bool is_recorded() const { return is_checked && (is_written || recorded_accesses < 1 << 18); }
};

struct Region {
  Word start = 0;
  size_t size = 0;
  Word identity = 0;
  bool is_writable = false;
  Traffic *traffic = nullptr;

  bool is_recorded() const { return is_writable && traffic->is_recorded(); }
  bool contains(Word address) const { return address - start < size; }
};

class GlobalMemory {
 public:
  ~GlobalMemory();

  const Region *find(Word address);
  // The region that an instruction last reached, or an empty one.
  Region &recent_region(const Instruction &instruction) {
    return recent_regions[Word(&instruction) / sizeof(Instruction) % recent_regions.size()];
  }
  void forget_regions();
  // Makes memory from `allocate_on_device` invalid, and frees it after the launch. Says whether there was any.
  bool retire(Word start);

  Cell *cell_of(Word identity) {
    Word number = identity / page_bytes;
    RecentPage &recent = recent_pages[number * 0x9e3779b97f4a7c15 >> 55];
    if (recent.number != number) [[unlikely]]
      recent = {number, find_page(number)};
    return &(*recent.page)[identity % page_bytes / Cell::bytes];
  }

  static constexpr size_t page_bytes = 2048;
  using Page = std::array<Cell, page_bytes / Cell::bytes>;

 private:
  struct RecentPage {
    Word number = -1;
    Page *page;
  };

  Page *find_page(Word number);

  std::map<Word, Region> regions;
  std::array<Region, 64> recent_regions;
  std::map<Word, Traffic> traffic;
  std::vector<Word> retired;
  std::unordered_map<Word, std::unique_ptr<Page>> pages;
  std::array<RecentPage, 512> recent_pages;
};

// Reads from a generic address, with every check, on behalf of a library function.
void read_memory(Warp &warp, unsigned lane, Word address, void *to, size_t size);

}  // namespace mock

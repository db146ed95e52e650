#include "memory.h"

#include <cstdlib>
#include <cstring>

#include "observer.h"

namespace mock {
namespace {

// These are never destroyed, since modules may be unloaded while the program exits.
auto &device_allocations = *new std::map<Word, Variable>;
auto &spare_pages = *new std::vector<std::unique_ptr<GlobalMemory::Page>>;

template <class Value> Value *last_at_or_before(std::map<Word, Value> &map, Word address) {
  auto after = map.upper_bound(address);
  return after == map.begin() ? nullptr : &std::prev(after)->second;
}

std::optional<Accessible> find_anywhere(Word address) {
  auto *pointer = reinterpret_cast<const void *>(address);
  Variable *own = last_at_or_before(device_allocations, address);
  if (own && own->range.contains(pointer)) return Accessible{own->range, own->range.start, own->is_writable};
  return find_accessible(pointer);
}

}  // namespace

char *allocate_on_device(size_t size, size_t alignment, bool is_writable) {
  alignment = std::max<size_t>(alignment, 256);
  // The spare byte keeps an access just past the end out of the next allocation.
  auto *start = static_cast<char *>(std::aligned_alloc(alignment, round_up(size + 1, alignment)));
  std::memset(start, 0, size);
  device_allocations[Word(start)] = {{start, size}, is_writable};
  return start;
}

void free_on_device(char *start) {
  device_allocations.erase(Word(start));
  std::free(start);
}

GlobalMemory::~GlobalMemory() {
  for (auto &[number, page] : pages) spare_pages.push_back(std::move(page));
  for (Word start : retired) std::free(reinterpret_cast<void *>(start));
}

const Region *GlobalMemory::find(Word address) {
  if (Region *known = last_at_or_before(regions, address); known && known->contains(address)) return known;
  std::optional<Accessible> found = find_anywhere(address);
  if (!found) return nullptr;
  Word start = Word(found->range.start), identity = Word(found->identity);
  traffic[identity].is_checked = !is_sampling();
  return &(regions[start] = {start, found->range.size, identity, found->is_writable, &traffic[identity]});
}

void GlobalMemory::forget_regions() {
  regions.clear();
  recent_regions.fill({});
}

bool GlobalMemory::retire(Word start) {
  if (!device_allocations.erase(start)) return false;
  retired.push_back(start);
  forget_regions();
  return true;
}

GlobalMemory::Page *GlobalMemory::find_page(Word number) {
  std::unique_ptr<Page> &page = pages[number];
  if (page) return page.get();
  if (spare_pages.empty()) return (page = std::make_unique<Page>()).get();
  page = std::move(spare_pages.back());
  spare_pages.pop_back();
  std::memset(page.get(), 0, sizeof(Page));
  return page.get();
}

}  // namespace mock

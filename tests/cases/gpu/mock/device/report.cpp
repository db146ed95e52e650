// Says what went wrong, in which kernel and thread, and where in memory.

#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>

#include "grid.h"

namespace mock {
namespace {

std::string readable(std::string_view symbol) {
  std::string name(symbol);
  char *demangled = name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr;
  if (demangled) name = demangled;
  std::free(demangled);
  return name;
}

std::string describe_position(uint3 position) {
  return "(" + std::to_string(position.x) + ", " + std::to_string(position.y) + ", " + std::to_string(position.z) + ")";
}

std::string describe_byte(int64_t offset, size_t size, const std::string &owner) {
  return "byte " + std::to_string(offset) + " of " + owner + " (" + std::to_string(size) + " bytes)";
}

// An address between two variables is counted from the one before it.
std::string describe_shared(const RunningGrid &grid, Word address) {
  const Function &kernel = grid.kernel;
  Slot best{kernel.dynamic_shared_offset, grid.launch.dynamic_shared_bytes};
  std::string name = "dynamic shared memory";
  for (size_t i = 0; i < kernel.shared_slots.size(); i++) {
    Slot slot = kernel.shared_slots[i];
    if (slot.size == 0 || (best.size > 0 && address - slot.offset >= address - best.offset)) continue;
    best = slot;
    name = "shared " + readable(kernel.program->shared_variables[i].name);
  }
  return describe_byte(int32_t(address - best.offset), best.size, name);
}

// The same goes for one that is a little past the end of an allocation.
std::string describe_global(RunningGrid &grid, Word address) {
  for (Word before = 0; before < 512; before++) {
    const Region *region = grid.memory.find(address - before);
    if (!region) continue;
    std::string owner = "an allocation";
    for (auto &[name, variable] : grid.kernel.program->variables)
      if (Word(variable.range.start) == region->start) owner = readable(name);
    return describe_byte(address - region->start, region->size, owner);
  }
  char text[32];
  std::snprintf(text, sizeof text, "address 0x%llx", static_cast<unsigned long long>(address));
  return text;
}

std::string describe_problem(const Warp &warp, unsigned lane, std::string_view problem, std::string_view details) {
  std::string text = std::string(problem) + "\n  in " + readable(warp.grid.kernel.name) + ", " +
                     describe_thread(warp.grid, warp.block.number, warp.thread(lane));
  return details.empty() ? text : text.append("\n  ").append(details);
}

}  // namespace

std::string describe_thread(const RunningGrid &grid, uint64_t block, unsigned thread) {
  return "thread " + describe_position(grid.thread_indices[thread]) + " of block " +
         describe_position(position_in(grid.launch.grid, block));
}

std::string describe_address(RunningGrid &grid, Space space, Word address) {
  if (space == Space::shared) return describe_shared(grid, address);
  if (space == Space::global) return describe_global(grid, address);
  return "byte " + std::to_string(address) + (space == Space::local ? " of local memory" : " of the parameters");
}

void reject_lane(const Warp &warp, unsigned lane, std::string_view problem, std::string_view details) {
  flush_device_output();
  reject(describe_problem(warp, lane, problem, details).c_str());
}

void fault_lane(const Warp &warp, unsigned lane, cudaError_t error, std::string_view problem,
                std::string_view details) {
  std::fprintf(stderr, "fault on the mock GPU: %s\n", describe_problem(warp, lane, problem, details).c_str());
  throw Fault{error};
}

bool is_ignored(std::string_view check) {
  const char *ignored = std::getenv("MOCK_GPU_IGNORE");
  return is_sampling() || (ignored && std::string_view(ignored).find(check) != std::string_view::npos);
}

}  // namespace mock

#include "scoreboard.h"

namespace mock::inline counting {
namespace {

constexpr double cached_load_cycles = 28, branch_cycles = 10;

// The registers that hold addresses, counters and sums, and so take no loads.
constexpr unsigned working_registers = 14, fewest_loaded_words = 4;

Moment arrival_of(Service service, Moment start) {
  start = start + (service.wavefronts + cached_load_cycles);
  return service.leaves_multiprocessor ? start.after_round_trip() : start;
}

}  // namespace

void Scoreboard::issue(const Warp &warp, const Instruction &instruction, const Cost &cost, Service service) {
  Moment start = stretch_start + (service.wavefronts ? stretch_wavefronts : 0);
  stretch_wavefronts += service.wavefronts;
  if (instruction.is_guarded) start = std::max(start, ready_at(warp, instruction.guard));
  for (const Operand &input : std::span(instruction.inputs(), instruction.input_count()))
    if (!input.is_constant) start = std::max(start, ready_at(warp, input));

  Moment result = start + cost.latency;
  switch (cost.role) {
    case Role::loads: result = load(warp, instruction, service, start); break;
    case Role::updates: result = arrival_of(service, start); [[fallthrough]];
    case Role::stores: last_store = service.is_global ? std::max(last_store, start) : last_store; break;
    case Role::starts_copy: copy_groups.back() = std::max(copy_groups.back(), arrival_of(service, start)); break;
    case Role::commits_copies: copy_groups.emplace_back(); break;
    case Role::awaits_copies: {
      if (instruction.operand_count == 0) copy_groups.emplace_back();
      size_t kept = instruction.operand_count ? *warp[instruction.operands[0]] : 0;
      for (; copy_groups.size() > kept + 1; copy_groups.pop_front()) start = std::max(start, copy_groups.front());
      break;
    }
    case Role::skips: stretch_start = start; break;
    default: break;
  }
  for (unsigned i = 0; i < instruction.output_count; i++) ready_at(warp, instruction.operands[i]) = result;

  // What `ptxas` folds away waits for nothing.
  if (cost.instructions == 0) return;
  issued =
      std::max(issued, start) + std::max<double>(cost.instructions, cost.on_unit * cycles_on_unit[size_t(cost.unit)]);
  if (cost.ends_stretch) start_stretch(std::max(issued + branch_cycles, start + cost.latency));
}

Moment Scoreboard::load(const Warp &warp, const Instruction &instruction, Service service, Moment start) {
  if (!service.wavefronts) return start;
  if (service.is_global && !instruction.is_invariant) start = std::max(start, last_store);
  unsigned words = round_up(instruction.size, 4) / 4, registers = warp.grid.launch.occupancy.registers;
  unsigned room =
      std::max({registers, working_registers + fewest_loaded_words, working_registers + words}) - working_registers;
  for (; loaded_words.size() + words > room; loaded_words.pop_front()) start = std::max(start, loaded_words.front());
  Moment arrival = arrival_of(service, start);
  loaded_words.insert(loaded_words.end(), words, arrival);
  return arrival;
}

void Scoreboard::start_stretch(Moment moment) {
  issued = stretch_start = moment;
  stretch_wavefronts = 0;
}

void Scoreboard::reset() {
  start_stretch(last_store = {});
  for (auto &frame : registers) frame.clear();
  loaded_words.clear();
  copy_groups.assign(1, {});
}

Moment &Scoreboard::ready_at(const Warp &warp, Operand operand) {
  const Frame &frame = *warp.path.frame;
  if (registers.size() <= frame.depth) registers.resize(frame.depth + 1);
  std::vector<Moment> &moments = registers[frame.depth];
  size_t index = operand.offset >> std::countr_zero(warp.size);
  if (moments.size() <= index) moments.resize(std::max(index + 1, frame.function->register_words / warp.size));
  return moments[index];
}

}  // namespace mock::inline counting

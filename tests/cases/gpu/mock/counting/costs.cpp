#include "costs.h"

#include <algorithm>

#include "../device/decode.h"

namespace mock::inline counting {
namespace {

// The most instructions that a branch may skip and still become a predicate.
constexpr ptrdiff_t longest_predicated = 12;

// Such as `ld.global.nc.v4.b32`. It is empty for an instruction that the mock has added.
class Mnemonic {
 public:
  explicit Mnemonic(const Instruction &instruction) : text(instruction.text) {
    constexpr const char *blanks = " \t\n";
    if (instruction.is_guarded) text.remove_prefix(text.find_first_not_of(blanks, text.find_first_of(blanks)));
    text = text.substr(0, text.find_first_of(blanks));
  }

  bool is(std::initializer_list<std::string_view> opcodes) const {
    return std::ranges::count(opcodes, text.substr(0, text.find('.')));
  }
  bool has(std::string_view part) const { return text.find(part) != text.npos; }

 private:
  std::string_view text;
};

Cost on(Unit unit, uint8_t instructions = 1) {
  constexpr uint16_t latencies[unit_count] = {4, 4, 4, 8, 18};
  return {Role::computes, unit, instructions, instructions, latencies[size_t(unit)]};
}

Cost acting(Role role, bool ends_stretch = false, uint16_t latency = 0) {
  return {.role = role, .instructions = 1, .latency = latency, .ends_stretch = ends_stretch};
}

// The hardware cannot divide or take an exact root. It refines an estimate, and most cases branch to a slow path.
Cost cost_of_division(const Mnemonic &mnemonic, Type type) {
  bool is_wide = type.bits == 64;
  if (!type.is_floating()) return {Role::computes, Unit::special, uint8_t(is_wide ? 26 : 20), 3, 110, is_wide};
  if (mnemonic.has(".approx") || mnemonic.has(".full")) return {Role::computes, Unit::special, 4, 1, 30};
  if (is_wide) return {Role::computes, Unit::double_precision, 16, 9, 120, true};
  return {Role::computes, Unit::special, 10, 1, 55, true};
}

Cost cost_of_arithmetic(const Mnemonic &mnemonic, Type type, Type source_type) {
  if (mnemonic.is({"div", "rem", "rcp", "sqrt"})) return cost_of_division(mnemonic, type);
  if (mnemonic.is({"rsqrt", "ex2", "lg2", "sin", "cos", "tanh", "popc", "clz", "bfind", "brev"}))
    return on(Unit::special);
  // The rest are folded into the operands of what uses them.
  if (mnemonic.is({"cvt"})) {
    if (type.is_floating() || source_type.is_floating()) return on(mnemonic.has(".sat") ? Unit::other : Unit::special);
    return type.bits == 64 && source_type.is_signed() ? on(Unit::integer) : Cost{};
  }
  if (type.is_floating() && mnemonic.is({"abs", "neg"})) return {};
  if (type.is_floating() && type.bits == 64 && !mnemonic.is({"selp"})) return on(Unit::double_precision);
  bool is_wide = type.bits == 64 && !mnemonic.has(".pred");
  if (mnemonic.is({"mul", "mad", "fma"})) return on(Unit::multiplier, is_wide ? 3 : 1);
  // An integer addition may run on either unit, and is often part of a multiplication or of an address.
  if (mnemonic.is({"add", "sub"})) return on(type.is_floating() ? Unit::multiplier : Unit::other);
  return on(Unit::integer, is_wide ? 2 : 1);
}

Cost cost_of(const Function &function, const Instruction &instruction) {
  Mnemonic mnemonic(instruction);
  if (instruction.run == read_special_register) return on(Unit::other);
  if (mnemonic.is({"", "mov", "cvta", "assume"}) || mnemonic.has(".param")) return {};
  if (mnemonic.is({"ld", "ldu"})) return mnemonic.has(".const") ? on(Unit::other) : acting(Role::loads);
  if (mnemonic.is({"st"})) return acting(Role::stores);
  if (mnemonic.is({"atom", "red"})) {
    Cost cost = acting(Role::updates);
    Operand amount = instruction.inputs()[1];
    cost.adds_one = mnemonic.has(".add") && amount.is_constant && function.constants[amount.offset] == 1;
    cost.adds_floats = instruction.type.is_floating();
    return cost;
  }
  if (mnemonic.has("cp.async.c") && mnemonic.has(".global")) return acting(Role::starts_copy);
  if (mnemonic.has("cp.async.commit")) return acting(Role::commits_copies);
  if (mnemonic.has("cp.async.wait")) return acting(Role::awaits_copies, true);
  if (mnemonic.is({"shfl", "match", "redux"})) return acting(Role::exchanges, false, 24);
  if (mnemonic.is({"bar", "barrier"}))
    return acting(mnemonic.has(".warp") ? Role::computes : Role::awaits_barrier, true);
  if (mnemonic.is({"bra"})) {
    ptrdiff_t distance = &function.code[instruction.target] - &instruction;
    if (distance > 0 && distance <= longest_predicated) return {.role = Role::skips};
  }
  if (mnemonic.is({"bra", "call", "ret", "exit", "mbarrier", "fence", "membar"})) return acting(Role::branches, true);
  return cost_of_arithmetic(mnemonic, instruction.type, instruction.source_type);
}

}  // namespace

std::vector<Cost> costs_of(const Function &function) {
  std::vector<Cost> costs;
  for (const Instruction &instruction : function.code) costs.push_back(cost_of(function, instruction));
  return costs;
}

}  // namespace mock::inline counting

// Lanes that branch apart become separate paths. The path in the deepest call, and then at the earliest instruction,
// runs first, which brings them together again. A path that polls lets the others run, as on GPUs since Volta.

#include <algorithm>
#include <cstring>
#include <utility>

#include "grid.h"

namespace mock {
namespace {

// A loop gives way after this many accesses that changed nothing, or this many strong accesses of any kind.
constexpr unsigned most_idle_polls = 16, most_polls = 4096;

constexpr size_t frame_alignment = 128, most_local_bytes = 512 * 1024;

bool runs_before(const Path &a, const Path &b) {
  return a.frame->depth != b.frame->depth ? a.frame->depth > b.frame->depth : a.next < b.next;
}

}  // namespace

Warp::Warp(Block &block, unsigned index)
    : block(block), grid(block.grid), index(index), size(grid.kernel.program->warp_size) {}

// The other times can stay, since they are compared only with those of this block's accesses, which are later.
void Warp::reset(Lanes lanes) {
  live = lanes;
  has_started = has_undefined = false;
  polls = idle_polls = acquired_at = 0;
  copies.clear();
}

Warp::Outcome Warp::run() {
  if (!std::exchange(has_started, true)) {
    path = {};
    Frame *frame = push_frame(grid.kernel, nullptr, live);
    others.push_back({grid.kernel.code.data(), frame, live});
  }
  grid.observer ? run_paths<true>() : run_paths<false>();

  Outcome outcome = live ? Outcome::waiting : Outcome::finished;
  for (Path &other : others) {
    if (other.state != Path::has_polled) continue;
    other.state = Path::ready;
    outcome = Outcome::polling;
  }
  return outcome;
}

template <bool is_observed> void Warp::run_paths() {
  while (choose_path()) {
    do {
      const Instruction &next = *path.next++;
      Lanes lanes = path.lanes;
      if (next.is_guarded) lanes &= next.guard_value ? where_true(next.guard) : ~where_true(next.guard);
      if (has_undefined) [[unlikely]]
        follow_undefined(next, lanes);
      if constexpr (is_observed) grid.observer->issue(*this, next, lanes);
      if (lanes) next.run(*this, next, lanes);
    } while (path.next < stop_at);
  }
}

bool Warp::choose_path() {
  if (path.lanes) others.push_back(path);
  path.lanes = 0;
  const Path *best = nullptr;
  for (const Path &other : others)
    if (other.state == Path::ready && (!best || runs_before(other, *best))) best = &other;
  if (!best) return false;

  path = *best;
  Function &function = *path.frame->function;
  banks = {path.frame->registers.data(), function.constants.data()};
  stop_at = function.code.data() + function.code.size() + 1;
  std::erase_if(others, [&](const Path &other) {
    if (other.state != Path::ready || other.frame != path.frame) return false;
    if (other.next == path.next) path.lanes |= other.lanes;
    else stop_at = std::min(stop_at, other.next);
    return other.next == path.next;
  });
  return true;
}

Word *Warp::in_frame(Frame &frame, Operand operand) const {
  return (operand.is_constant ? frame.function->constants : frame.registers).data() + operand.offset;
}

Lanes Warp::where_true(Operand predicate) const {
  const Word *values = (*this)[predicate];
  Lanes lanes = 0;
  for (size_t first = 0; first < size; first += 32) {
    using Words = Word __attribute__((ext_vector_type(32), aligned(alignof(Word))));
    using Bits = bool __attribute__((ext_vector_type(32)));
    Bits bits = __builtin_convertvector(*reinterpret_cast<const Words *>(values + first) & 1, Bits);
    lanes |= Lanes(__builtin_bit_cast(uint32_t, bits)) << first;
  }
  return lanes;
}

void Warp::divert(Lanes lanes, const Instruction *next, Frame *frame, Path::State state, Word awaited) {
  others.push_back({next, frame, lanes, state, awaited});
  path.lanes &= ~lanes;
  stop_at = nullptr;
}

void Warp::jump(const Instruction *target, Lanes lanes) {
  if (target < path.next && (idle_polls >= most_idle_polls || polls >= most_polls)) {
    polls = idle_polls = 0;
    divert(lanes, target, path.frame, Path::has_polled);
  } else if (lanes == path.lanes) {
    path.next = target;
  } else {
    divert(lanes, target, path.frame);
  }
}

Frame *Warp::push_frame(Function &function, const Instruction *call, Lanes lanes) {
  read_body(function);
  Frame *caller = path.frame, *frame = grid.take_frame();
  frame->function = &function;
  frame->caller = caller;
  frame->call = call;
  frame->depth = caller ? caller->depth + 1 : 0;
  frame->lanes = lanes;
  frame->local_start = caller ? round_up(caller->local_end() + 1, frame_alignment) : 0;
  frame->registers.resize(std::max(frame->registers.size(), function.register_words));
  frame->undefined.clear();
  std::fill_n(in_frame(*frame, frame_register), size, frame->local_start);

  if (frame->local_end() > local_stride) {
    if (frame->local_end() > most_local_bytes)
      fault_lane(*this, std::countr_zero(lanes), cudaErrorIllegalAddress, "a thread's stack overflows");
    size_t stride = round_up(std::max(frame->local_end(), 2 * local_stride), frame_alignment);
    std::vector<char> wider(stride * size);
    for (unsigned lane = 0; lane < size; lane++) std::copy_n(local_memory(lane), local_stride, &wider[lane * stride]);
    locals = std::move(wider);
    local_stride = stride;
  }
  return frame;
}

void Warp::enter(Function &callee, const Instruction &call, Lanes lanes) {
  Frame &caller = *path.frame, *frame = push_frame(callee, &call, lanes);
  const std::vector<Slot> &from = caller.function->calls[call.target].arguments, &to = callee.signature.arguments;
  for (size_t i = 0; i < std::min(from.size(), to.size()); i++) {
    for_each_lane(lanes, [&](unsigned lane) {
      char *memory = local_memory(lane);
      std::memcpy(memory + frame->local_start + to[i].offset, memory + caller.local_start + from[i].offset,
                  std::min(from[i].size, to[i].size));
    });
  }
  divert(lanes, callee.code.data(), frame);
}

void Warp::leave(Lanes lanes) {
  Frame &frame = *path.frame;
  if (!frame.caller) return exit(lanes);
  Slot from = frame.function->signature.result, to = frame.caller->function->calls[frame.call->target].result;
  for_each_lane(lanes, [&](unsigned lane) {
    char *memory = local_memory(lane);
    std::memcpy(memory + frame.caller->local_start + to.offset, memory + frame.local_start + from.offset,
                std::min(from.size, to.size));
  });
  divert(lanes, frame.call + 1, frame.caller);
  release(&frame, lanes);
}

void Warp::exit(Lanes lanes) {
  for (Frame *frame = path.frame; frame; frame = frame->caller) release(frame, lanes);
  live &= ~lanes;
  path.lanes &= ~lanes;
  stop_at = nullptr;
  complete_collectives(*this);
}

void Warp::release(Frame *frame, Lanes lanes) {
  if (!(frame->lanes &= ~lanes)) grid.give_back(frame);
}

}  // namespace mock

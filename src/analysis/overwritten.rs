//! Finds the buffers that an OpenMP kernel fills from the start without reading them.
//!
//! The kernel must be one `distribute parallel for`, whose iteration `i` always stores element `i`. Clang numbers the
//! iterations from 0, and the runtime gives each to some thread, so it is enough to check one thread's loop.

use super::kernel::CallTree;
use super::{PointerUse, pointer_uses};
use crate::llvm::{Call, Comparison, Instruction, Loop, Opcode, Value};
use crate::offload::{Count, Filled};

/// The operands of `__kmpc_for_static_init_*`.
const SCHEDULE: usize = 2;
const LOWER_BOUND: usize = 4;
const UPPER_BOUND: usize = 5;

/// The schedule that gives each thread one run of iterations.
const ONE_RUN_EACH: u64 = 34;
/// The parameter through which `distribute` passes its share's lower bound to a combined `parallel for`.
const SHARE_PARAMETER: usize = 2;

/// The loop in which each thread does its share of a kernel's iterations.
pub struct SharedLoop<'t, 'm> {
    tree: &'t CallTree<'m>,
    body: Loop<'t, 'm>,
    counter: Value<'m>,
    latch: Instruction<'m>,
    count: Count,
}

impl<'t, 'm> SharedLoop<'t, 'm> {
    /// Finds the loop, if nothing but its bounds decides which iterations run.
    pub fn of(tree: &'t CallTree<'m>) -> Option<Self> {
        let calls = tree.instructions().filter_map(|instruction| instruction.as_call());
        let starts: Vec<_> = calls.filter(|call| call.callee_name().starts_with("__kmpc_for_static_init")).collect();
        let [_teams, start] = starts[..] else { return None };
        let skip = start.block().terminator();
        let test = skip.condition().filter(|test| test.is(Opcode::ICmp) && is_combined(start))?;
        let is_bound = |value: Value<'m>, operand| {
            let mut earlier = std::iter::successors(start.next(), |next| next.next());
            value.is(Opcode::Load)
                && value.operand(0) == start.operand(operand)
                && earlier.any(|next| next.value() == value)
        };
        let [first, last] = [[0, 1], [1, 0]]
            .map(|order| order.map(|index| test.operand(index)))
            .into_iter()
            .find(|[first, _]| is_bound(*first, LOWER_BOUND))?;
        let minimum = last
            .as_call()
            .filter(|call| ["llvm.smin.", "llvm.umin."].iter().any(|name| call.callee_name().starts_with(name)))?;
        let count = count(tree, minimum.operand(1)).filter(|_| is_bound(minimum.operand(0), UPPER_BOUND))?;

        let loops = &tree.node(start.function())?.loops;
        let entered = skip.block().successors().flat_map(|next| {
            [next].into_iter().chain(next.successors().filter(move |_| next.successors().count() == 1))
        });
        let body = entered.filter_map(|block| loops.around(block)).find(|body| body.parent().is_none())?;
        let [latch] = body.exits().collect::<Vec<_>>()[..] else { return None };
        let is_counter = |phi: &Value<'m>| {
            phi.is(Opcode::Phi) && body.step(*phi) == Some(1) && phi.operands().any(|value| split(value) == (first, 0))
        };
        let counter = body.header().instructions().map(|instruction| instruction.value()).find(is_counter)?;

        let end = latch
            .condition()?
            .as_instruction()
            .filter(|_| latch.block().successors().any(|next| next == body.header()))?;
        let is_exact = matches!(
            end.comparison()?,
            Comparison::Equal | Comparison::NotEqual | Comparison::SignedLess | Comparison::UnsignedLess
        );
        let ((left, more), (right, as_much)) = (split(end.operand(0)), split(end.operand(1)));
        let runs_to_last = is_exact && more == as_much && [(left, right), (right, left)].contains(&(counter, last));
        runs_to_last.then_some(Self { tree, body, counter, latch, count })
    }

    /// How much of the buffer that a parameter points to is certain to be written, if none of it is read.
    pub fn fills(&self, parameter: Value<'m>) -> Option<Filled> {
        let as_store = |found| match found {
            PointerUse::Write(store) if store.is(Opcode::Store) => Some(store),
            _ => None,
        };
        let stores: Vec<_> = pointer_uses(parameter).into_iter().map(as_store).collect::<Option<_>>()?;
        stores.into_iter().filter(|store| self.body.contains(store.block())).find_map(|store| {
            let (address, size) = (store.operand(1), self.tree.module.store_size(store.operand(0).ty()));
            let is_element = address.is(Opcode::Offset)
                && address.operand_count() == 2
                && self.tree.resolve(address.operand(0)) == parameter
                && split(address.operand(1)) == (self.counter, 0)
                && self.body.step(address) == Some(size.cast_signed());
            let always_runs = self.tree.node(store.function())?.loops.dominates(store, self.latch);
            (is_element && always_runs).then_some(Filled { element_size: size, count: self.count })
        })
    }
}

/// Whether this shares out the iterations that a `distribute` has passed in, rather than a loop of its own.
fn is_combined(start: Call<'_>) -> bool {
    let mut earlier = std::iter::successors(start.previous(), |earlier| earlier.previous());
    let store = earlier.find(|store| store.is(Opcode::Store) && store.operand(1) == start.operand(LOWER_BOUND));
    let share = start.function().parameter(SHARE_PARAMETER).map(|parameter| (parameter.value(), 0));
    start.operand(SCHEDULE).as_unsigned() == Some(ONE_RUN_EACH)
        && store.is_some_and(|store| Some(split(store.operand(0))) == share)
}

/// The number of iterations, given the number of the last.
fn count<'m>(tree: &CallTree<'m>, last: Value<'m>) -> Option<Count> {
    if let Some(last) = last.as_signed() {
        return (0..i32::MAX.into()).contains(&last).then_some(Count::Constant(last.cast_unsigned() + 1));
    }
    let (mut value, -1) = split(last) else { return None };
    let bits = last.ty().integer_bits()?;
    while value.as_parameter().is_none_or(|parameter| parameter.function() != tree.kernel()) {
        value = match split(tree.resolve(value)) {
            (outer, 0) if outer != value => outer,
            _ => return None,
        };
    }

    (bits == 32).then_some(Count::LowHalfOf(value.as_parameter()?.index()))
}

/// Writes the low 31 bits of an integer as those of another plus a constant. No count here needs more.
fn split(value: Value<'_>) -> (Value<'_>, i64) {
    let is_wide = |value: Value<'_>| value.ty().integer_bits().is_some_and(|bits| bits >= 32);
    let added = match value.opcode().filter(|_| is_wide(value)) {
        Some(Opcode::Trunc | Opcode::ZExt | Opcode::SExt) if is_wide(value.operand(0)) => Some(0),
        Some(Opcode::And) if value.operand(1).as_unsigned().is_some_and(|mask| !mask << 33 == 0) => Some(0),
        Some(Opcode::Add) => value.operand(1).as_signed(),
        _ => None,
    };
    added.map_or((value, 0), |added| {
        let (root, more) = split(value.operand(0));
        (root, more.wrapping_add(added))
    })
}

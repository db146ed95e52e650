//! Guesses which threads update the same places. A wrong guess costs only time.

use super::operation::Operation;
use super::site::is_fixed;
use crate::analysis::index::{Atom, Condition, Index};
use crate::analysis::reachable;
use crate::llvm::{Comparison, Instruction, Opcode, Value};
use crate::offload::Axis;
use crate::passes::mapping::{Contention, Mapping, Unit};
use crate::passes::transformations::remap::logical::Logical;

/// How the threads contend for an atomic's places, or why it would gain nothing.
pub(super) fn guess<'m>(
    logical: &Logical<'_, 'm>,
    base: &Mapping,
    atomic: Instruction<'m>,
) -> Result<Contention, &'static str> {
    use Opcode::*;
    let (index, address) = (logical.index(), atomic.operand(0));
    if is_by_chosen_thread(index, atomic) {
        return Err("few of a block's threads reach it");
    }
    if !Operation::of(atomic).is_some_and(Operation::commutes) {
        let gains = is_fixed(index, address) && may_gain(atomic);
        return gains.then_some(Contention::None).ok_or("the order of its additions shows");
    }
    let form = index.form(address, atomic);
    let is_number = |value: &Value<'m>| !value.ty().is_pointer();
    let is_data = |atom| matches!(atom, Atom::Opaque(value) if is_number(&value) && value.is(Load));
    let parts = Vec::from_iter(form.atoms().filter_map(|atom| match atom {
        Atom::Opaque(value) if is_number(value) => value.opcode(),
        _ => None,
    }));
    let along_warp = match base.space.unit {
        Unit::Thread => Atom::Logical(base.dimensions[0].axis),
        Unit::Block => Atom::ThreadIndex(Axis::X),
    };
    let has_own_index = form.atoms().any(|atom| *atom == along_warp);
    // A remainder may be written as the index less a multiple of its quotient.
    let scatters = |part: &Opcode| has_own_index || matches!(part, And | URem | SRem | FPToSI | FPToUI | Phi);
    match () {
        () if is_fixed(index, address) => Ok(Contention::None),
        () if index.sources(address, atomic).any(is_data) || parts.iter().any(scatters) => Ok(Contention::Bins),
        () if !has_own_index => Ok(Contention::Neighbours),
        () if atomic.operand(1).is_constant() => Err("each lane has its own place"),
        () => Ok(Contention::None),
    }
}

/// Whether an instruction is of a kind that may be combined or skipped.
pub fn may_gain(instruction: Instruction<'_>) -> bool {
    Operation::of(instruction).is_some_and(|operation| operation.commutes() || may_be_zero(instruction.operand(1)))
}

/// Whether the constant zero is among the values that a number is chosen from.
fn may_be_zero(number: Value<'_>) -> bool {
    reachable([number], |value| {
        let is_choice = value.is(Opcode::Phi) || value.is(Opcode::Select);
        value.operands().filter(move |_| is_choice)
    })
    .any(|value| value.is_constant() && value.is_zero())
}

/// Whether only a thread that was picked by its index gets here, as one does after a reduction.
pub(super) fn is_by_chosen_thread<'m>(index: &Index<'_, 'm>, atomic: Instruction<'m>) -> bool {
    Condition::all_before(index.tree, atomic.block()).any(|(Condition(comparison, left, right), branch)| {
        comparison == Comparison::Equal
            && right.is_constant()
            && index.expressions.get(left).is_none()
            && index.sources(left, branch).all(|atom| matches!(atom, Atom::ThreadIndex(_) | Atom::Fixed(_)))
    })
}

//! On a CPU, works out each reciprocal once in a function, outside all of its loops.

use std::collections::HashMap;

use super::reciprocal::Reciprocal;
use super::{has_variable_divisor, is_signed};
use crate::analysis::kernel::CallTree;
use crate::llvm::{Function, Instruction, Loop, Opcode, Value};
use crate::passes::{Pass, Remark};

/// How many divisions it takes to earn back the cost of a reciprocal.
const MIN_REPEATS: u32 = 8;

/// Whether a kernel is worth a clone for this alone: it divides in an innermost loop.
pub fn would_pay(tree: &CallTree<'_>) -> bool {
    let is_innermost = |&division: &Instruction<'_>| tree.loop_around(division).is_some_and(Loop::is_innermost);
    divisions(tree).iter().filter(|division| is_innermost(division)).any(|&division| obstacle(tree, division).is_none())
}

/// Says which of a kernel's divisions must stay.
pub fn refusals(tree: &CallTree<'_>) -> Vec<Remark> {
    let refusal = |division| Some(Remark::declined(Pass::Division, obstacle(tree, division)?).at(division.location()));
    divisions(tree).into_iter().filter_map(refusal).collect()
}

/// Replaces each division that gains from it, and says why the others stay.
pub fn replace(tree: &CallTree<'_>) -> Vec<Remark> {
    let (mut reciprocals, mut remarks) = (HashMap::new(), refusals(tree));
    let mut chosen = divisions(tree);
    chosen.retain(|&division| obstacle(tree, division).is_none());
    for division in chosen {
        let (divisor, is_signed) = (scalar_divisor(division), is_signed(division));
        let mut reciprocal = *reciprocals
            .entry((division.function(), divisor, is_signed))
            .or_insert_with(|| prepare(tree, division.function(), divisor, is_signed));
        let builder = tree.module.before(division);
        if let Some(lanes) = division.ty().lanes() {
            reciprocal.parts = reciprocal.parts.map(|part| builder.splat(part, lanes));
        }
        let message = "a division becomes a multiplication, which is prepared before the loops";
        remarks.push(Remark::applied(Pass::Division, message).at(division.location()));
        division.replace_uses_with(reciprocal.stand_in_for(&builder, division));
        tree.module.erase(division);
    }
    remarks
}

fn divisions<'m>(tree: &CallTree<'m>) -> Vec<Instruction<'m>> {
    let is_in_cpu_loop = |found| !tree.target.is_gpu() && tree.loop_around(found).is_some();
    tree.instructions().filter(|&found| has_variable_divisor(found) && is_in_cpu_loop(found)).collect()
}

fn obstacle<'m>(tree: &CallTree<'m>, division: Instruction<'m>) -> Option<&'static str> {
    let divisor = scalar_divisor(division);
    let is_fixed = divisor.ty().lanes().is_none()
        && divisor.as_instruction().is_none_or(|found| tree.loop_around(found).is_none() && found.next().is_some());
    let mut loops = tree.loop_around(division).into_iter().flat_map(Loop::outwards);
    let repeats = loops.try_fold(1, |product: u32, around| product.checked_mul(around.trip_count()?));
    let is_called_in_loop = tree.is_repeated(division.function().instructions().next()?);
    let may_be_short = is_called_in_loop || repeats.is_some_and(|repeats| repeats < MIN_REPEATS);
    if is_fixed {
        may_be_short.then_some("a division stays: its loop may be too short to repay a reciprocal")
    } else {
        Some("a division stays: its divisor may change within the loops")
    }
}

/// The divisor, or the one number in all of its lanes.
fn scalar_divisor(division: Instruction<'_>) -> Value<'_> {
    let divisor = division.operand(1);
    let is_splat = divisor.is(Opcode::ShuffleVector)
        && divisor.operand(1).is_undefined()
        && divisor.operand(0).is(Opcode::InsertElement)
        && divisor.operand(0).operand(0).is_undefined();
    if is_splat { divisor.operand(0).operand(1) } else { divisor }
}

fn prepare<'m>(tree: &CallTree<'m>, function: Function<'m>, divisor: Value<'m>, is_signed: bool) -> Reciprocal<'m> {
    let builder = match divisor.as_instruction() {
        Some(definition) => tree.module.after(definition),
        None => tree.module.at_start(function),
    };
    Reciprocal::of(&builder, divisor, is_signed)
}

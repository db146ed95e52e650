//! Writes out the fusions that [`super::trial`] has found, and forbids any other.
//!
//! What was found is kept as metadata, so that each copy of a function has it too.

use std::collections::HashSet;

use super::operations::{fenced, flushes_denormals, is_product, is_sum, product_at, unfenced_uses};
use super::stock::BackEnds;
use super::{with_callees, with_callers};
use crate::llvm::{Function, Instruction, Metadata, Module, Opcode};
use crate::offload::Target;

/// On a sum: the operand that it is fused with.
const FUSED: &str = "hetlink.fused";
/// On a product: the back end would fuse it even without `contract`.
const EAGER: &str = "hetlink.eager";
/// On the end of a function's first block: the [`Uncertainty`].
const UNCERTAIN: &str = "hetlink.uncertain";

/// Why no one choice of fusions and fences gives a function's results.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Uncertainty {
    /// Copies of a sum are fused differently, or with a product that is not its operand, or cannot be found.
    Varies,
    /// A product and a sum are left for `ptxas` to fuse or not.
    LeftToAssembler,
    /// Link-time optimisation may compute an operation itself.
    FoldedAtLink,
}

pub(super) fn mark_fused(sum: Instruction<'_>, side: usize) {
    set_mark(sum, FUSED, side as u32);
}

pub(super) fn mark_eager(product: Instruction<'_>) {
    set_mark(product, EAGER, 0);
}

pub(super) fn mark_uncertain(function: Function<'_>, why: Uncertainty) {
    function.blocks().take(1).for_each(|entry| set_mark(entry.terminator(), UNCERTAIN, why as u32));
}

pub(super) fn uncertainty(function: Function<'_>) -> Option<Uncertainty> {
    let number = mark(function.blocks().next()?.terminator(), UNCERTAIN)?;
    [Uncertainty::Varies, Uncertainty::LeftToAssembler, Uncertainty::FoldedAtLink].get(number).copied()
}

pub(super) fn remove_marks(function: Function<'_>) {
    function.blocks().take(1).for_each(|entry| entry.terminator().remove_metadata(UNCERTAIN));
    for instruction in function.instructions().filter(|&found| is_sum(found) || is_product(found)) {
        [FUSED, EAGER].into_iter().for_each(|name| instruction.remove_metadata(name));
    }
}

fn set_mark(instruction: Instruction<'_>, name: &str, number: u32) {
    let context = instruction.ty().context();
    instruction.set_metadata(name, Metadata::node(context, [Metadata::constant(context.i32(number))]));
}

fn mark(instruction: Instruction<'_>, name: &str) -> Option<usize> {
    Some((*instruction.metadata(name)?.operands().first()?)?.as_value()?.as_unsigned()? as usize)
}

/// Leaves a function no choice of what to fuse.
pub(super) fn pin<'m>(module: &'m Module, function: Function<'m>) {
    for sum in Vec::from_iter(function.instructions().filter(|&found| is_sum(found))) {
        match mark(sum, FUSED) {
            Some(side) => fuse(module, sum, side),
            None => sum.set_contraction(false),
        }
    }
    for product in Vec::from_iter(function.instructions().filter(|&found| is_product(found))) {
        product.set_contraction(false);
        if !product.is_used() {
            module.erase(product);
        } else if mark(product, EAGER).is_some() {
            keep_rounded(module, product);
        }
    }
}

/// Readies a module for link-time optimisation, which fuses only what is marked `contract`. Where the fusions are
/// uncertain, it keeps the freedom that stock's build has, which spans calls only if the user asked for that.
pub(super) fn carry_into_lto(module: &Module, back_ends: &BackEnds) {
    let uncertain = module.functions().filter(|&function| uncertainty(function).is_some());
    let free = HashSet::<_>::from_iter(uncertain.chain(free_across_calls(module, back_ends)));
    for function in module.functions() {
        let operations = || function.instructions().filter(|&found| is_sum(found) || is_product(found));
        operations().for_each(|operation| operation.remove_metadata(EAGER));
        if !free.contains(&function) {
            pin(module, function);
        } else if back_ends.of(function).fuses_unmarked {
            operations().for_each(|operation| operation.set_contraction(true));
        }
    }
}

/// The functions that stock's link-time optimisation may join to one whose fusions are uncertain.
pub(super) fn free_across_calls<'m>(module: &'m Module, back_ends: &BackEnds) -> Vec<Function<'m>> {
    let has_lto = |&function: &Function<'_>| back_ends.of(function).has_lto;
    let uncertain = module.functions().filter(|&function| uncertainty(function).is_some()).filter(has_lto);
    with_callees(with_callers(uncertain)).into_iter().filter(has_lto).collect()
}

fn fuse<'m>(module: &'m Module, sum: Instruction<'m>, side: usize) {
    let (product, is_negated) = product_at(sum, side).expect("a sum is marked only with its own product");
    let builder = module.before(sum);
    let negated_if = |is_negated: bool, value| if is_negated { builder.negate(value) } else { value };
    let is_subtracted = |operand: usize| operand == 1 && sum.is(Opcode::FSub);
    let factor = |index: usize| match product.ty() == sum.ty() {
        true => product.operand(index),
        false => builder.lane(product.operand(index), 0),
    };
    let first = negated_if(is_negated != is_subtracted(side), factor(0));
    let addend = negated_if(is_subtracted(1 - side), sum.operand(1 - side));
    sum.replace_uses_with(builder.intrinsic("llvm.fma", &[first, factor(1), addend]).value());
    module.erase(sum);
}

/// Rounds a product explicitly where PTX can, and otherwise puts it behind a fence that stays.
fn keep_rounded<'m>(module: &'m Module, product: Instruction<'m>) {
    let intrinsic = match product.ty().number_bits().filter(|_| Target::of(module) == Target::Nvptx) {
        Some(32) if flushes_denormals(product.function()) => "llvm.nvvm.mul.rn.ftz.f",
        Some(32) => "llvm.nvvm.mul.rn.f",
        Some(_) => "llvm.nvvm.mul.rn.d",
        None => {
            for (user, index) in unfenced_uses(product.value()) {
                user.set_operand(index, fenced(&module.after(product), product.value()));
            }
            return;
        }
    };
    let rounded = module.before(product).call(intrinsic, product.ty(), &[product.operand(0), product.operand(1)]);
    product.replace_uses_with(rounded.value());
    module.erase(product);
}

/// Whether only a fence keeps this from being fused.
pub(super) fn is_eager_product(instruction: Instruction<'_>) -> bool {
    is_product(instruction) && mark(instruction, EAGER).is_some()
}

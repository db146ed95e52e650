//! Keeps a clone's floating-point results bit for bit those of its kernel.
//!
//! LLVM may round differently once it knows more: it folds `exp` of a constant with the compiler's own library, and
//! fuses whichever multiplications and additions end up side by side. So before a clone gets its facts, each such
//! choice is fixed as the back end would have made it for the kernel. What the user has relaxed is left alone.

use std::collections::HashSet;

use crate::analysis::is_inexact_math;
use crate::analysis::kernel::CallTree;
use crate::llvm::{Attributes, Call, Instruction, Metadata, Opcode, Place, Value};
use crate::offload::Target;

/// Marks the fences that are ours.
const MARK: &str = "hetlink.fence";

/// Fixes the rounding of every operation in a clone.
pub(super) fn pin(tree: &CallTree<'_>) {
    let fuses = fuses(tree);
    for instruction in Vec::from_iter(tree.instructions().filter(|found| !found.is_relaxed())) {
        let is_fusable = instruction.ty().scalar().is_float_or_double();
        match (instruction.as_call(), fuses.filter(|_| is_fusable)) {
            (Some(call), _) if is_inexact_math(call) => fence_arguments(tree, call),
            (Some(call), Some(fuses)) if call.callee_name().starts_with("llvm.fmuladd.") => {
                spell_out(tree, call, fuses)
            }
            (None, Some(true)) if instruction.may_contract() => fuse(tree, instruction),
            _ => {}
        }
    }
    if fuses == Some(true) {
        Vec::from_iter(tree.instructions().filter(|found| found.may_contract() && !found.is_relaxed()))
            .into_iter()
            .for_each(|found| keep_apart(tree, found));
    }
}

/// Removes the fences that turned out to guard nothing, since they would get in the vectoriser's way.
pub(super) fn unpin(tree: &CallTree<'_>) {
    for fence in Vec::from_iter(tree.instructions().filter(|found| found.metadata(MARK).is_some())) {
        if !may_become_constant(fence.operand(0), &mut HashSet::new()) {
            fence.replace_uses_with(fence.operand(0));
            tree.module.erase(fence);
        }
    }
}

/// Whether the back end fuses a multiplication with an addition where it may, if we know.
fn fuses(tree: &CallTree<'_>) -> Option<bool> {
    let features = tree.kernel().text(Place::Function, "target-features").unwrap_or_default();
    match tree.module.triple().split('-').next()? {
        "x86_64" => Some(features.split(',').any(|feature| matches!(feature, "+fma" | "+fma4" | "+avx512f"))),
        "aarch64" | "nvptx64" => Some(true),
        _ => None,
    }
}

fn fence_arguments<'m>(tree: &CallTree<'m>, call: Call<'m>) {
    for (index, argument) in
        call.arguments().enumerate().filter(|(_, found)| found.ty().is_floating_point() && !found.is_constant())
    {
        let fence = tree.module.before(*call).intrinsic("llvm.arithmetic.fence", &[argument]);
        fence.set_metadata(MARK, Metadata::node(tree.module.context(), []));
        call.set_operand(index, fence.value());
    }
}

fn spell_out<'m>(tree: &CallTree<'m>, call: Call<'m>, fuses: bool) {
    let (builder, [first, second, addend]) = (tree.module.before(*call), [0, 1, 2].map(|index| call.operand(index)));
    call.replace_uses_with(match fuses {
        true => builder.intrinsic("llvm.fma", &[first, second, addend]).value(),
        false => builder.binary(Opcode::FAdd, builder.binary(Opcode::FMul, first, second), addend),
    });
    tree.module.erase(*call);
}

/// Fuses a sum with a product from the same block, choosing between two as LLVM's instruction selection does.
fn fuse<'m>(tree: &CallTree<'m>, sum: Instruction<'m>) {
    if !sum.is(Opcode::FAdd) && !sum.is(Opcode::FSub) {
        return;
    }
    let product = |side: usize| {
        let product = sum
            .operand(side)
            .as_instruction()
            .filter(|found| found.is(Opcode::FMul) && found.may_contract() && found.block() == sum.block())?;
        let uses = product.uses().len();
        (uses == 1 || tree.target.is_gpu()).then_some((uses, side, product))
    };
    let Some((_, side, product)) = [0, 1].into_iter().filter_map(product).min_by_key(|&(uses, side, _)| (uses, side))
    else {
        return;
    };
    let builder = tree.module.before(sum);
    let negated_if =
        |is_negated: bool, value| if is_negated && sum.is(Opcode::FSub) { builder.negate(value) } else { value };
    let operands =
        [negated_if(side == 1, product.operand(0)), product.operand(1), negated_if(side == 0, sum.operand(1 - side))];
    sum.replace_uses_with(builder.intrinsic("llvm.fma", &operands).value());
    tree.module.erase(sum);
}

/// Stops what is still unfused from fusing later. NVIDIA's assembler fuses whatever is not explicitly rounded, and a
/// product that is stored may now be forwarded to a sum.
fn keep_apart<'m>(tree: &CallTree<'m>, instruction: Instruction<'m>) {
    instruction.forbid_contraction();
    let flushes =
        tree.kernel().text(Place::Function, "denormal-fp-math-f32").is_some_and(|mode| !mode.starts_with("ieee"));
    let rounded = match instruction.ty().number_bits() {
        _ if tree.target != Target::Nvptx || !instruction.is(Opcode::FMul) => return,
        Some(32) if flushes => "llvm.nvvm.mul.rn.ftz.f",
        Some(32) => "llvm.nvvm.mul.rn.f",
        Some(_) => "llvm.nvvm.mul.rn.d",
        None => return,
    };
    for store in
        instruction.uses().into_iter().filter_map(|at| at.user.as_instruction()).filter(|user| user.is(Opcode::Store))
    {
        let product = tree.module.before(instruction).call(
            rounded,
            instruction.ty(),
            &[instruction.operand(0), instruction.operand(1)],
        );
        store.set_operand(0, product.value());
    }
}

/// Whether unrolling could still make a value constant: it comes from nothing but constants, tables and counters.
fn may_become_constant<'m>(value: Value<'m>, seen: &mut HashSet<Value<'m>>) -> bool {
    match value.as_instruction() {
        None => value.is_constant(),
        Some(_) if !seen.insert(value) || seen.len() > 256 => true,
        Some(load) if load.is(Opcode::Load) => {
            let base = load.operand(0).without_offsets();
            base.is_constant()
                || base.as_instruction().is_some_and(|slot| {
                    slot.is(Opcode::Alloca) && slot.slot_type().is_none_or(|ty| ty.integer_bits().is_none())
                })
        }
        Some(other) => {
            (other.is(Opcode::Phi) || other.is_pure() || other.as_call().is_some_and(is_inexact_math))
                && other.operands().all(|operand| may_become_constant(operand, seen))
        }
    }
}

//! Tells floating-point operations from the instructions that only move numbers about.

use crate::calls::Role;
use crate::llvm::{Attributes, Builder, Call, Function, Instruction, Opcode, Place, Value};

const FENCE: &str = "llvm.arithmetic.fence";

/// Whether this is one of our fences. Clang makes its own only where operations may be reordered.
pub(in crate::passes) fn is_fence(value: Value<'_>) -> bool {
    value.ty().is_floating_point()
        && value.as_call().is_some_and(|call| !call.may_reassociate() && call.callee_name().starts_with(FENCE))
}

/// Each user of a value that is not a fence, with the position of the operand.
pub(in crate::passes) fn unfenced_uses(value: Value<'_>) -> Vec<(Instruction<'_>, usize)> {
    let uses = value.uses().into_iter().filter(|at| !is_fence(at.user));
    uses.filter_map(|at| Some((at.user.as_instruction()?, at.index))).collect()
}

/// Whether a value can pass a fence.
pub(super) fn is_number(value: &Value<'_>) -> bool {
    value.ty().is_floating_point() || value.ty().number_bits().is_some()
}

/// The same number, of which LLVM's passes know nothing. An integer passes the fence as the bits of a `double`.
pub(super) fn fenced<'m>(builder: &Builder<'m>, number: Value<'m>) -> Value<'m> {
    let ty = if number.ty().is_floating_point() { number.ty() } else { builder.context().double() };
    let fence = builder.intrinsic(FENCE, &[builder.reinterpret(number, ty)]);
    builder.reinterpret(fence.value(), number.ty())
}

/// Whether the compiler might give this another result than the machine does, if it knew the operands.
///
/// Comparisons and conversions from integers are exact, and have no NaN or denormal for a result.
pub(super) fn is_operation(instruction: Instruction<'_>) -> bool {
    use Opcode::*;
    match instruction.as_call() {
        Some(call) => computes(call),
        None => {
            matches!(
                instruction.opcode(),
                Some(FAdd | FSub | FMul | FDiv | FRem | FNeg | FPTrunc | FPExt | FPToSI | FPToUI)
            )
        }
    }
}

fn computes(call: Call<'_>) -> bool {
    let has_floating_point = call.ty().is_floating_point() || call.arguments().any(|at| at.ty().is_floating_point());
    match call.callee() {
        Some(callee) if callee.is_intrinsic() => has_floating_point && call.is_pure() && !is_fence(call.value()),
        // LLVM knows the C library's functions by name.
        Some(callee) => {
            !callee.is_definition() && (call.ty().is_floating_point() || Role::of(call.value()) == Role::InexactMath)
        }
        // CUDA's headers keep a `__half` in an integer.
        None => call.assembly().is_some_and(|text| has_floating_point || text.contains("f16")),
    }
}

/// Whether a function has any floating-point operation of its own.
pub(super) fn has_operations(function: Function<'_>) -> bool {
    function.instructions().any(is_operation)
}

/// Whether a function's operations on `float` take a denormal for zero.
pub(super) fn flushes_denormals(function: Function<'_>) -> bool {
    let mode = |name| function.text(Place::Function, name);
    mode("denormal-fp-math-f32").or(mode("denormal-fp-math")).is_some_and(|mode| mode.starts_with("preserve"))
}

/// Whether this adds or subtracts, in an order that is fixed.
pub(super) fn is_sum(instruction: Instruction<'_>) -> bool {
    (instruction.is(Opcode::FAdd) || instruction.is(Opcode::FSub)) && !instruction.may_reassociate()
}

/// Whether this multiplies, in an order that is fixed.
pub(super) fn is_product(instruction: Instruction<'_>) -> bool {
    instruction.is(Opcode::FMul) && !instruction.may_reassociate()
}

/// Whether this is `llvm.fma` or `llvm.fmuladd`.
pub(super) fn is_multiply_add(value: Value<'_>) -> bool {
    value
        .as_call()
        .is_some_and(|call| ["llvm.fma.", "llvm.fmuladd."].iter().any(|at| call.callee_name().starts_with(at)))
}

/// The product that is one operand of a sum, if there is one, and whether it is negated on the way. It may be a
/// vector of which only the first lane is used, since the back end then computes that alone.
pub(super) fn product_at(sum: Instruction<'_>, side: usize) -> Option<(Instruction<'_>, bool)> {
    let is_negated = sum.operand(side).is(Opcode::FNeg);
    let operand = if is_negated { sum.operand(side).operand(0) } else { sum.operand(side) };
    let is_only_lane =
        operand.is(Opcode::ExtractElement) && operand.operand(1).is_zero() && operand.operand(0).uses().len() == 1;
    let operand = if is_only_lane { operand.operand(0) } else { operand };
    Some((operand.as_instruction().filter(|&found| is_product(found))?, is_negated))
}

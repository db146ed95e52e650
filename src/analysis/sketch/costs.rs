//! What one instruction costs a warp, beside its use of memory.

use crate::calls::Role;
use crate::llvm::{Instruction, Loop, Opcode, Value};

/// The cycles from the start of a simple instruction until its result can be used.
const LATENCY: f32 = 4.5;
/// The same for shared memory, the first cache, or an exchange among lanes.
const NEAR_LATENCY: f32 = 28.0;

/// Whether this makes a warp wait for others, or for its own lanes.
pub(super) fn is_barrier(instruction: Instruction<'_>) -> bool {
    instruction.ty().is_void() && instruction.as_call().is_some_and(|call| call.is_convergent() && call.may_write())
}

/// How many simple machine instructions take as long to issue. `around` is the innermost loop.
pub(super) fn issue_slots<'m>(instruction: Instruction<'m>, around: Option<Loop<'_, 'm>>) -> f32 {
    use Opcode::*;
    let (ty, is_by_constant) = (instruction.ty(), instruction.inputs().skip(1).all(Value::is_constant));
    let words = ty.scalar().number_bits().map_or(1, |bits| bits.div_ceil(32)) as f32;
    let slots = match instruction.opcode().expect("an instruction has an opcode") {
        Phi | Freeze | Trunc | ZExt | SExt | BitCast | AddrSpaceCast | PtrToInt | IntToPtr | FNeg | Alloca => 0.0,
        ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => 0.0,
        Load | Store | AtomicRMW | AtomicCmpXchg => 0.0,
        Offset if is_by_constant => 0.0,
        Br if instruction.condition().is_none() => 0.0,
        // What a loop moves in equal steps becomes an offset, or a share of one addition.
        _ if around.is_some_and(|own| own.step(*instruction).is_some()) => 0.1,
        _ if around.is_some_and(|own| own.growth(*instruction).is_some()) => 0.4,
        FMul if is_fused(instruction) => 0.0,
        UDiv | SDiv | URem | SRem if is_by_constant => 4.0,
        // A division of 64 bits first tests whether 32 will do.
        UDiv | SDiv | URem | SRem => 16.0 / words + 4.0,
        // A product that widens is one instruction, and its high half is a register.
        Mul if instruction.inputs().any(|factor| factor.is(ZExt) || factor.is(SExt)) => 1.0 / words,
        LShr | AShr if instruction.operand(1).as_unsigned() == Some(32) => 0.0,
        FDiv | FRem => 10.0,
        FPToUI | FPToSI | UIToFP | SIToFP | FPTrunc | FPExt => 2.0,
        Call => call_slots(instruction),
        _ => 1.0,
    };
    slots * words * ty.lanes().unwrap_or(1) as f32
}

/// The cycles until its result can be used, if no cache is missed.
pub(super) fn latency(instruction: Instruction<'_>, slots: f32) -> f32 {
    let is_exchange = instruction.as_call().is_some_and(|call| call.is_convergent());
    if instruction.may_read() || is_exchange {
        NEAR_LATENCY
    } else {
        LATENCY * slots / instruction.ty().lanes().unwrap_or(1) as f32
    }
}

fn is_fused(product: Instruction<'_>) -> bool {
    product.may_contract() && product.uses().iter().all(|at| at.user.is(Opcode::FAdd) || at.user.is(Opcode::FSub))
}

fn call_slots(instruction: Instruction<'_>) -> f32 {
    let call = instruction.as_call().expect("it is a call");
    match Role::of(*instruction) {
        Role::InexactMath => 4.0,
        Role::ArithmeticFence => 0.0,
        _ if call.is_annotation() => 0.0,
        _ => call.callee().map_or(1, |callee| callee.instructions().count().max(1)) as f32,
    }
}

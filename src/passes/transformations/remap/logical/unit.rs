//! Finds how much of its geometry a kernel can observe.

use super::updates::{is_within_block, orders_others, shows_order};
use crate::analysis::is_only_read;
use crate::analysis::kernel::{CallTree, Reach};
use crate::calls::{Library, Role};
use crate::llvm::{Attributes, Call, Function, Instruction, Opcode, Place, Value};
use crate::passes::mapping::Unit;
use crate::passes::rounding;
use crate::passes::transformations::division::on_host::has_room_for_arguments;
use crate::passes::transformations::remap::atomics::may_gain;
use crate::passes::transformations::remap::gpu::SHARED;

/// A larger kernel is not bound by its mapping, and its variants would be slow to build.
const MAX_SIZE: usize = 4_000;
/// The most that a mapping's arguments take.
const ARGUMENT_BYTES: u64 = 64;

/// What may be moved in a kernel, or why nothing may.
pub fn unit(tree: &CallTree<'_>) -> Result<Unit, &'static str> {
    let kernel = tree.kernel();
    let has_fixed_shape = ["nvvm.reqntid", "amdgpu-max-num-workgroups", "amdgpu-cluster-dims"]
        .iter()
        .any(|name| kernel.has(Place::Function, name))
        || kernel.metadata("reqd_work_group_size").is_some();
    let slots = kernel.instructions().take_while(|found| found.slot_type().is_some()).count();
    let obstacles = [
        (has_fixed_shape, "it requires one geometry"),
        (kernel.instructions().count() > MAX_SIZE, "it is too large"),
        (!has_room_for_arguments(tree, ARGUMENT_BYTES), "it has no room for more parameters"),
        (kernel.instructions().skip(slots).any(|found| found.is(Opcode::Alloca)), "its stack has no fixed size"),
        (
            kernel.parameters().any(|own| tree.is_by_value(own.index()) && !is_only_read(*own)),
            "it changes or passes on its own copy of a struct",
        ),
    ];
    if let Some((_, reason)) = obstacles.into_iter().find(|(holds, _)| *holds) {
        return Err(reason);
    }
    let mut unit = if Reach::of(kernel).has_variable_in(SHARED) { Unit::Block } else { Unit::Thread };
    for function in rounding::with_callees([kernel]) {
        if function != kernel && observes_geometry(function) {
            return Err("a function that is not inlined uses the geometry or shared memory");
        }
        for instruction in function.instructions() {
            unit = unit.max(unit_of(tree, instruction)?);
        }
    }
    Ok(unit)
}

/// Whether running a thread twice differs from running it once, even without a race.
pub fn counts_threads(kernel: Function<'_>) -> bool {
    rounding::with_callees([kernel]).into_iter().flat_map(Function::instructions).any(Instruction::is_ordered)
}

fn observes_geometry(function: Function<'_>) -> bool {
    let is_of_geometry =
        |role| matches!(role, Role::Register(..) | Role::ImplicitArguments | Role::BlockBarrier | Role::WarpOperation);
    function.calls().any(|call| is_of_geometry(Role::of(call.value()))) || Reach::of(function).has_variable_in(SHARED)
}

fn unit_of<'m>(tree: &CallTree<'m>, instruction: Instruction<'m>) -> Result<Unit, &'static str> {
    let is_barrier = |other: Option<Instruction<'_>>| other.is_some_and(|call| Role::of(*call) == Role::BlockBarrier);
    match instruction.as_call() {
        Some(call) => unit_of_call(tree, call),
        _ if !instruction.is_ordered() => Ok(Unit::Thread),
        // AMD's barrier is written between two fences.
        _ if instruction.is(Opcode::Fence) && instruction.is_scoped_to("workgroup") => {
            let is_of_barrier = is_barrier(instruction.next()) || is_barrier(instruction.previous());
            is_of_barrier.then_some(Unit::Block).ok_or(MAY_WAIT)
        }
        _ if instruction.is(Opcode::AtomicRMW) && !orders_others(tree, instruction) => match shows_order(instruction) {
            None if is_within_block(instruction) => Ok(Unit::Block),
            None => Ok(Unit::Thread),
            // Only a loop can wait. Without one, no thread may move, but other atomics can be combined.
            Some(reason) => {
                let may_poll = instruction.is_used() && instruction.block().is_on_cycle();
                let is_own = instruction.function() == tree.kernel();
                (is_own && !may_poll && tree.instructions().any(may_gain)).then_some(Unit::Block).ok_or(reason)
            }
        },
        _ => Err(MAY_WAIT),
    }
}

const MAY_WAIT: &str = "it has volatile accesses, fences or atomics through which threads may wait for each other";

fn unit_of_call<'m>(tree: &CallTree<'m>, call: Call<'m>) -> Result<Unit, &'static str> {
    match Role::of(call.value()) {
        Role::Register(..) | Role::WarpSize | Role::Arithmetic => Ok(Unit::Thread),
        Role::ImplicitArguments if only_gives_sizes(tree, call.value()) => Ok(Unit::Thread),
        Role::BlockBarrier | Role::WarpOperation => Ok(Unit::Block),
        _ if call.is_assembly() => Err("it has inline assembly that does more than compute"),
        Role::MatrixOperation => Err("it has matrix instructions"),
        Role::Reports => Err("it prints, asserts or traps"),
        _ if call.is_volatile_memory_intrinsic() => Err(MAY_WAIT),
        _ if call.is_memory_intrinsic() => Ok(Unit::Thread),
        _ if call.is_pure() || call.is_annotation() => Ok(Unit::Thread),
        _ if call.callee().is_some_and(|callee| callee.is_final()) => Ok(Unit::Thread),
        _ if Library::of(call.value()) == Some(Library::Intrinsic) => {
            Err("it uses a built-in that may depend on where or when a thread runs")
        }
        _ => Err("it calls a function that hetlink cannot see"),
    }
}

fn only_gives_sizes<'m>(tree: &CallTree<'m>, arguments: Value<'m>) -> bool {
    arguments.uses().iter().all(|at| match at.user.is(Opcode::Offset) {
        true => only_gives_sizes(tree, at.user),
        false => tree.input(at.user).is_some_and(|input| input.is_shape()),
    })
}

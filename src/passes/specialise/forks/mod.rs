//! Stops a team from forking once for each iteration of its `distribute` loop.
//!
//! The team's function gets a second version, in which each inner parallel region is plain serial code. A team of one
//! thread runs that version as it is, and nothing can tell. A larger team shares the outer loop among its threads
//! instead, if the regions are all of one length and nothing in them depends on which thread runs what.

mod serial;

use crate::analysis::is_inexact_math;
use crate::analysis::kernel::CallTree;
use crate::llvm::{Call, CallSite, Function, Instruction, Module, Opcode, Value};
use crate::offload::Write;
use crate::passes::{Pass, Remark};

const FORK: &str = "__kmpc_fork_call";
const SHARE_OUT: &str = "__kmpc_for_static_init_";
/// The schedule of a `distribute` loop that names no chunk size.
const DISTRIBUTE: u64 = 92;
/// How many bytes of a team's variables may move to the other threads' stacks, which can be smaller than the first's.
const MAX_STACK: u64 = 64 * 1024;

// The operands of the call that shares a loop out.
const SCHEDULE: usize = 2;
const IS_LAST: usize = 3;
const LOWER: usize = 4;
const UPPER: usize = 5;
const STRIDE: usize = 6;

/// What the runtime's functions do in a region of one thread: nothing, or give this.
const ALONE: &[(&str, Option<u64>)] = &[
    ("__kmpc_barrier", None),
    ("__kmpc_end_reduce", None),
    ("__kmpc_end_reduce_nowait", None),
    ("__kmpc_for_static_fini", None),
    ("__kmpc_push_num_threads", None),
    ("__kmpc_reduce", Some(1)),
    ("__kmpc_reduce_nowait", Some(1)),
    ("omp_get_num_threads", Some(1)),
    ("omp_get_thread_num", Some(0)),
];

/// Adds the serial version to a kernel's draft, if the kernel forks in a `distribute` loop. Says what it did.
pub(super) fn add_serial_version(device: &Module, kernel: &str) -> Option<Remark> {
    let tree = CallTree::named(device, kernel);
    let team = tree
        .nodes
        .iter()
        .find(|node| node.site.as_ref().is_some_and(|site| site.call.callee_name() == "__kmpc_fork_teams"))?;
    let share_out = team
        .function
        .calls()
        .find(|call| is_share_out(*call) && call.operand(SCHEDULE).as_unsigned() == Some(DISTRIBUTE))?;
    let regions: Vec<_> = regions_of(team.function).collect();
    // A combined construct forks in a loop too, but once, and gives the region the bounds of the team's whole share.
    let is_combined =
        |site: &CallSite<'_>| site.call.arguments().any(|argument| comes_from(argument, share_out.operand(UPPER)));
    let first = regions
        .iter()
        .find(|site| team.loops.around(site.call.block()).is_some())
        .filter(|_| !regions.iter().any(is_combined))?;
    let location = first.call.location();

    let is_quiet_before = team.function.instructions().all(|found| {
        team.loops.dominates(*share_out, found) || found == *share_out || is_private_write(found) || !found.may_write()
    });
    let calls = || {
        regions
            .iter()
            .flat_map(|site| site.callee.calls())
            .chain(team.function.calls().filter(|call| call.callee_name() != FORK))
    };
    let team_reduces = team.function.calls().any(|call| call.callee_name().starts_with("__kmpc_reduce"));
    if !is_quiet_before
        || team_reduces
        || !calls().all(can_run_alone)
        || regions.iter().any(|site| tree.node(site.callee).is_none())
    {
        return Some(
            Remark::declined(Pass::Forks, "a parallel region forks each time: it calls code that may tell")
                .at(location),
        );
    }
    let names_team_count = tree
        .kernel()
        .calls()
        .any(|call| call.callee_name().starts_with("__kmpc_push_num_teams") && !call.operand(2).is_zero());
    let slots = tree.instructions().filter(|found| found.is(Opcode::Alloca));
    let stack: Option<u64> = slots.map(|slot| slot.slot_type().map(|ty| device.allocation_size(ty))).sum();
    let may_spread = !names_team_count
        && stack.is_some_and(|bytes| bytes <= MAX_STACK)
        && !calls().any(|call| {
            call.callee_name().starts_with("omp_")
                || call.callee_name().starts_with("__kmpc_reduce")
                || call.callee_name() == "__kmpc_barrier"
        })
        && team.function.instructions().all(|found| {
            team.loops.around(found.block()).is_some()
                || is_private_write(found)
                || !found.may_write()
                || found.as_call().is_some_and(|call| is_team_work(call))
        })
        && regions.iter().all(|site| has_fixed_length(&tree, site.callee))
        && !tree.instructions().any(|found| found.is_ordered());

    let serial = serial::serial_copy(device, team.function);
    serial::choose_version(device, share_out, serial, may_spread);
    let message = if may_spread {
        "the threads share out the outer loop instead"
    } else {
        "a team of one thread runs it in line"
    };
    Some(Remark::applied(Pass::Forks, format!("a parallel region no longer forks each time: {message}")).at(location))
}

fn regions_of(function: Function<'_>) -> impl Iterator<Item = CallSite<'_>> {
    function.calls().filter(|call| call.callee_name() == FORK).filter_map(Call::site)
}

fn is_share_out(call: Call<'_>) -> bool {
    call.callee_name().starts_with(SHARE_OUT) && call.argument_count() > STRIDE + 1
}

fn is_team_work(call: Call<'_>) -> bool {
    is_share_out(call) || call.callee_name() == "__kmpc_for_static_fini"
}

fn is_private_write(instruction: Instruction<'_>) -> bool {
    instruction.as_call().is_some_and(|call| call.is_annotation())
        || instruction.address().is_some_and(|address| address.without_offsets().is(Opcode::Alloca))
}

/// Whether a value is what was loaded from a slot, clamped or converted.
fn comes_from<'m>(value: Value<'m>, slot: Value<'m>) -> bool {
    let mut pending = vec![value];
    (0..32).any(|_| {
        let Some(next) = pending.pop().and_then(Value::as_instruction) else { return false };
        pending.extend(
            next.operands()
                .filter(|operand| (next.is_pure() || next.is(Opcode::Phi)) && operand.as_instruction().is_some()),
        );
        next.is(Opcode::Load) && next.operand(0) == slot
    })
}

fn can_run_alone(call: Call<'_>) -> bool {
    let name = call.callee_name();
    let is_plain = call.callee().is_some_and(Function::is_intrinsic)
        || is_inexact_math(call)
        || matches!(&*name, "sqrt" | "sqrtf" | "__kmpc_global_thread_num");
    is_plain || is_share_out(call) || ALONE.iter().any(|(known, _)| *known == name)
}

/// Whether a region does the same amount of work in each iteration of the team's loop.
fn has_fixed_length<'m>(tree: &CallTree<'m>, region: Function<'m>) -> bool {
    fn is_fixed<'m>(tree: &CallTree<'m>, value: Value<'m>, depth: usize) -> bool {
        let value = tree.resolve(value);
        value.as_instruction().is_none_or(|found| {
            depth < 16 && found.is_pure() && found.operands().all(|operand| is_fixed(tree, operand, depth + 1))
        })
    }
    let bound = |call: Call<'m>| {
        Write::last_before(tree.module, *call, call.operand(UPPER), 0, 1).map(|write| write.instruction.operand(0))
    };
    let loops = tree.node(region).into_iter().flat_map(|node| node.loops.all());
    region
        .calls()
        .filter(|call| is_share_out(*call))
        .all(|call| bound(call).is_some_and(|upper| is_fixed(tree, upper, 0)))
        && loops.filter(|&inner| !tree.is_shared_out(inner)).all(|inner| {
            inner.is_counted()
                && inner
                    .exits()
                    .filter_map(|exit| exit.condition())
                    .flat_map(Value::operands)
                    .any(|bound| is_fixed(tree, bound, 0))
        })
}

//! Unrolls a clone's loops further than LLVM would.
//!
//! On a CPU, a short loop of fixed length is unrolled away so that the loop around it can be vectorised. On a GPU, a
//! loop of loads is unrolled so that many are in flight at once.

use crate::analysis::kernel::CallTree;
use crate::llvm::{Block, Instruction, Loop, Module, Opcode};
use crate::passes::{Pass, Remark};

/// How many instructions a CPU's loop may have once it is unrolled away.
const MAX_UNROLLED_SIZE: usize = 1_200;
/// The widest step between a vector's lanes, in elements, that a CPU loads well.
const MAX_LANE_STEP: i64 = 4;
/// How many loads a GPU's thread should have in flight, and how long a loop may be to need help with that.
const LOADS_IN_FLIGHT: usize = 32;
const MAX_GPU_LOOP_SIZE: usize = 40;

/// Whether a GPU kernel has a loop that waits on its loads.
pub(super) fn would_hide_latency(tree: &CallTree<'_>) -> bool {
    tree.target.is_gpu() && next(tree, 0).is_some()
}

/// Unrolls every loop of a clone that gains from it, from the inside out.
pub(super) fn unroll(device: &mut Module, clone: &str) -> Vec<Remark> {
    let (mut remarks, mut refused) = (Vec::new(), 0);
    loop {
        let mut chosen = None;
        let is_unrolled = device.unroll(|device| {
            let (header, count) = next(&CallTree::of(device, device.function(clone)?), refused)?;
            chosen = Some((header.terminator().location(), count));
            Some((header, count))
        });
        match chosen {
            None => return remarks,
            Some((location, count)) if is_unrolled => {
                remarks.push(Remark::applied(Pass::Unroll, format!("a loop is unrolled {count} times")).at(location))
            }
            Some(_) => refused += 1,
        }
    }
}

/// The next loop to unroll, by its header, and how many times. As many as were refused are passed over.
fn next<'m>(tree: &CallTree<'m>, refused: usize) -> Option<(Block<'m>, u32)> {
    let loops = tree.nodes.iter().flat_map(|node| node.loops.all());
    let open = loops.filter(|&found| found.is_innermost() && !found.has_unroll_hint() && !tree.is_shared_out(found));
    let count = |found| if tree.target.is_gpu() { count_for_gpu(found) } else { count_for_cpu(tree, found) };
    open.filter_map(|found| Some((found.header(), count(found)?))).nth(refused)
}

fn count_for_cpu<'m>(tree: &CallTree<'m>, inner: Loop<'_, 'm>) -> Option<u32> {
    // The loop to be vectorised is the first one outside whose length is not fixed.
    let mut size = inner.instructions().count();
    let outer = inner
        .outwards()
        .find(|&around| around.trip_count().inspect(|&count| size = size.saturating_mul(count as usize)).is_none())?;
    let suits_vector = |access: Instruction<'m>| match access.address().zip(access.accessed_type()) {
        Some((address, ty)) => outer
            .step(address)
            .is_some_and(|step| step.abs() <= MAX_LANE_STEP * tree.module.store_size(ty).cast_signed()),
        None => !access.may_write(),
    };
    inner.trip_count().filter(|_| size <= MAX_UNROLLED_SIZE && inner.instructions().all(suits_vector))
}

fn count_for_gpu(inner: Loop<'_, '_>) -> Option<u32> {
    let is_global = |load: &Instruction<'_>| {
        load.operand(0).without_offsets().as_parameter().is_some() || load.operand(0).without_offsets().is(Opcode::Load)
    };
    let loads = inner.instructions().filter(|found| found.is_plain_load()).filter(is_global).count();
    let is_simple = inner.blocks().count() == 1
        && inner
            .instructions()
            .all(|found| !found.may_write() && found.as_call().is_none_or(|call| !call.is_convergent()));
    let count = (LOADS_IN_FLIGHT / loads.max(1)).next_power_of_two() as u32;
    let is_long = inner.trip_count().is_none_or(|trips| trips >= 2 * count);
    (is_simple && is_long && loads > 0 && count > 4 && inner.instructions().count() <= MAX_GPU_LOOP_SIZE)
        .then_some(count)
}

//! Runs the same logical threads in another geometry.

use super::Proposals;
use super::logical::Logical;
use crate::analysis::index::Atom;
use crate::analysis::kernel::{Access, Origin};
use crate::offload::Axis;
use crate::passes::mapping::{Dimension, Mapping, Unit};
use crate::passes::variant::Variant;
use crate::passes::{Pass, Remark};

/// How many threads a block should have, and how many of them should lie along the first of several dimensions.
const THREADS: u32 = 256;
const ROW: u32 = 64;
/// With fewer threads in a block than this, a GPU cannot start enough of them.
const FEW_THREADS: u64 = 128;
/// How many times a loop is taken to go round.
const TURNS: u64 = 16;
/// The bytes that memory moves at a time. One warp's access moves at most as many of them as that.
const SECTOR: u64 = 32;

/// The mapping that the other passes start from. If `may_swap`, warps lie along the axis that moves the least memory.
pub fn base(logical: &Logical<'_, '_>, may_swap: bool) -> Mapping {
    let (mut axes, sides) = (Vec::from_iter(logical.axes()), &logical.space.sides);
    if logical.space.unit == Unit::Block {
        return Mapping::new(logical.space.clone(), axes.into_iter().map(|axis| Dimension::plain(axis, 1)).collect());
    }
    if may_swap {
        axes.sort_by_cached_key(|&axis| (sides[axis as usize].most == Some(1), sectors(logical, axis)));
    }
    let is_tall = axes.get(1).is_some_and(|&axis| axis == Axis::X || sides[axis as usize].in_block != Some(1));
    let (mut left, mut wanted) = (THREADS, if is_tall { ROW } else { THREADS });
    let dimension = |axis| {
        let threads = sides[axis as usize].most.map_or(wanted, |most| most.clamp(1, wanted).next_power_of_two());
        left /= threads;
        wanted = left;
        Dimension::plain(axis, threads)
    };
    Mapping::new(logical.space.clone(), axes.into_iter().map(dimension).collect())
}

/// How many sectors a warp that lies along an axis is likely to move.
fn sectors<'m>(logical: &Logical<'_, 'm>, axis: Axis) -> u64 {
    let cost = |access: &Access<'m>| {
        let stride =
            logical.index().stride(&logical.index().form(access.pointer, access.instruction), &Atom::Logical(axis));
        let sectors = match stride {
            Some((stride, _)) => stride.as_constant().map_or(SECTOR, |bytes| bytes.unsigned_abs().clamp(1, SECTOR)),
            // Nothing is known, so the program's own choice stands.
            None if axis == Axis::X => SECTOR / 4,
            None => SECTOR,
        };
        let depth = logical.tree.loop_around(access.instruction).map_or(0, |inner| inner.outwards().count().min(4));
        sectors * TURNS.pow(depth as u32)
    };
    logical.accesses.all.iter().filter(|access| !access.origins.contains(&Origin::Scratch)).map(cost).sum()
}

pub fn propose(logical: &Logical<'_, '_>, proposals: &mut Proposals) {
    let base = proposals.base.clone();
    if logical.space.unit == Unit::Block {
        return proposals.decline(Pass::Reblock, "the threads of a block work together");
    }
    if gains(logical.variant, &base).is_empty() && logical.variant.threads().is_some() {
        proposals.decline(Pass::Reblock, "the geometry is as good as any");
    } else {
        proposals.offered.push(base.clone());
    }
    // A launch of few, long threads gains from each warp having a multiprocessor, and all its registers.
    if let ([only], Some(_)) = (&base.dimensions[..], logical.tree.loops().next())
        && only.threads > logical.gpu.warp
    {
        let dimensions = vec![Dimension::plain(only.axis, logical.gpu.warp)];
        proposals.offered.push(Mapping { dimensions, resident_blocks: Some(1), ..base });
    }
}

/// Says how a mapping's geometry differs from the original's.
pub fn remarks(variant: &Variant, mapping: &Mapping) -> Vec<Remark> {
    let Some(threads) = mapping.threads() else { return Vec::new() };
    let is_resized = variant.threads() != Some(threads.into());
    let size = is_resized.then(|| format!("a block has {threads} threads"));
    let changes = gains(variant, mapping).into_iter().map(String::from).chain(size);
    changes.map(|change| Remark::applied(Pass::Reblock, change)).collect()
}

fn gains(variant: &Variant, mapping: &Mapping) -> Vec<&'static str> {
    let space = &mapping.space;
    let is_packed = variant.threads().is_some_and(|own| own < FEW_THREADS && mapping.threads() > Some(own as u32));
    let all = [
        (mapping.dimensions[0].axis != Axis::X, "warps lie along the index that is contiguous in memory"),
        (is_packed, "small blocks are packed together"),
        (space.has_copies, "threads that only repeat another's work are not launched"),
        (space.sides.iter().any(|side| side.first.as_constant().is_none()), "idle blocks are not launched"),
    ];
    all.into_iter().filter_map(|(holds, gain)| holds.then_some(gain)).collect()
}

//! `stage` for a loop like a matrix product's, in which some loads depend only on the row and others only on the column.
//!
//! A block is a square of threads, and [`coarsen`] gives each a patch of items. The block loads what its
//! rows and columns have in common into shared tiles, a few turns at a time, and each item then makes those turns in
//! their order. An item outside the box makes them too, for the nearest point inside, and its results are dropped.
//! So does one on the wrong side of a diagonal, unless its whole block is.

mod entrants;
mod pipeline;
mod plan;
mod recipe;

use self::pipeline::Pipeline;
use self::plan::Plan;
use super::logical::Logical;
use super::team::{self, Meeting};
use super::{Proposals, coarsen};
use crate::analysis::kernel::CallTree;
use crate::llvm::{self, Module};
use crate::passes::mapping::{Dimension, Mapping, Unit};
use crate::passes::variant::{ALIGNMENT, Variant};
use crate::passes::{Pass, Remark};

/// How many threads a block has along each of two dimensions, and how many turns a tile has.
const SIDE: u32 = 16;
/// How many items a thread may have along each. The smaller patch gives a small launch enough blocks.
const ITEMS: [u32; 2] = [2, 4];

/// The bytes from one row of a tile to the next. The padding puts successive rows in different banks.
fn pitch(size: u64, items: u32) -> u64 {
    size * u64::from(SIDE * items) + (size * u64::from(items)).min(ALIGNMENT)
}

pub fn propose(logical: &Logical<'_, '_>, proposals: &mut Proposals) {
    let base = proposals.base.clone();
    let is_square = |own: &Dimension| base.side(*own).most.is_none_or(|most| most >= SIDE);
    if base.space.unit == Unit::Block || base.dimensions.iter().take(2).filter(|own| is_square(own)).count() < 2 {
        return;
    }
    let may_coarsen = proposals.allowed.contains(&Pass::Coarsen) && coarsen::is_possible(logical);
    for body in team::bodies(logical).iter().filter_map(|(_, body)| body.as_ref().ok()) {
        let plan = match Plan::of(logical, body, [0, 1].map(|dimension| base.dimensions[dimension].axis)) {
            Ok(plan) => plan,
            Err(reason) => {
                let refusal = Remark::declined(Pass::Stage, format!("a loop gets no tiles: {reason}"));
                proposals.refusals.push(refusal.at(body.counted.header.terminator().location()));
                continue;
            }
        };
        let mapping = |items| {
            let square = |(position, own): (usize, &Dimension)| match position {
                0 | 1 => Dimension { items, ..Dimension::plain(own.axis, SIDE) },
                _ => Dimension::plain(own.axis, 1),
            };
            let (dimensions, preconditions) =
                (base.dimensions.iter().enumerate().map(square).collect(), plan.entrants.preconditions.clone());
            Mapping { dimensions, preconditions, has_tiles: true, ..base.clone() }
        };
        let patches = ITEMS.into_iter().filter(|&items| may_coarsen && plan.fits(logical, items));
        let patches = Vec::from_iter(patches.map(mapping));
        if patches.is_empty() {
            proposals.offered.extend(plan.fits(logical, 1).then(|| mapping(1)));
        } else if plan.entrants.may_be_few {
            proposals.offered.extend(patches);
        } else {
            // A team is no faster, and nor is a patch that loads straight from global memory.
            let is_patch = |other: &Mapping| other.dimensions.iter().filter(|own| own.items > 1).count() > 1;
            proposals.offered.retain(|other| other.team.is_none() && !is_patch(other));
            proposals.offered.extend(patches);
        }
        return;
    }
}

/// Runs an enclosed kernel's first suitable loop from tiles, if its mapping has them.
pub fn apply(
    device: &mut Module,
    clone: &str,
    variant: &Variant,
    mapping: &Mapping,
) -> Result<Vec<Remark>, llvm::Error> {
    if !mapping.has_tiles {
        return Ok(Vec::new());
    }
    let remark = rewrite(&CallTree::named(device, clone), variant, mapping);
    device.run_function_passes(clone, "unreachableblockelim,sroa,adce")?;
    Ok(vec![remark])
}

fn rewrite(tree: &CallTree<'_>, variant: &Variant, mapping: &Mapping) -> Remark {
    let (logical, axes) = (Logical::of(tree, &mapping.space, variant), [0, 1].map(|own| mapping.dimensions[own].axis));
    let bodies = team::bodies(&logical);
    let plan = bodies.iter().find_map(|(_, body)| Plan::of(&logical, body.as_ref().ok()?, axes).ok());
    let plan = plan.expect("the kernel is as it was when the tiles were proposed");
    let counted = &plan.recipes.body.counted;
    let (builder, meeting) =
        (tree.module.before(counted.header.terminator()), Meeting::instead_of(tree.module, counted));
    builder.go_to(meeting.start);
    let results = Pipeline::new(&builder, &plan, mapping, logical.gpu).build();
    meeting.disperse(&builder);
    team::restore_dominance(tree.module, tree.kernel(), results);
    logical.gpu.allow_cooperation(tree.kernel());

    let side = mapping.dimensions[0].span();
    let message =
        format!("a loop takes {} operands from shared tiles of {side} threads by {SIDE} turns", plan.operands.len());
    Remark::applied(Pass::Stage, message).at(counted.header.terminator().location())
}

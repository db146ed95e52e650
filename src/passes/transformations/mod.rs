//! The changes that can be made to a clone. Each has one entry point, and knows nothing of planning or dispatch: it
//! relies on its variant's preconditions, however they come to hold.

mod alignment;
mod constants;
pub(super) mod copy;
pub(super) mod division;
pub(super) mod forks;
mod indices;
mod launch_bounds;
pub(super) mod loops;
pub(super) mod narrowing;
mod noalias;
mod readonly;
pub(super) mod remap;
mod simplify;
pub(super) mod unroll;

use super::variant::{Transformation, Variant};
use super::{Remark, rounding};
use crate::analysis::kernel::{Accesses, CallTree};
use crate::llvm::{self, Module};

/// When a transformation runs, and its entry point. That says what it did or declined, beyond using the preconditions.
enum Entry {
    /// It sees the clone as it was analysed, and must not add or remove a block or an access.
    BeforeSimplifying(for<'m> fn(&CallTree<'m>, &Accesses<'_, 'm>, &Variant) -> Vec<Remark>),
    /// It may do anything to the clone of this name.
    AfterSimplifying(fn(&mut Module, &str, &Variant) -> Result<Vec<Remark>, llvm::Error>),
}

fn entry(transformation: Transformation) -> Entry {
    use Entry::*;
    match transformation {
        Transformation::Noalias => BeforeSimplifying(noalias::annotate),
        Transformation::Readonly => BeforeSimplifying(readonly::mark),
        Transformation::Alignment => BeforeSimplifying(alignment::mark),
        Transformation::LaunchBounds => BeforeSimplifying(launch_bounds::set),
        Transformation::Indices => BeforeSimplifying(indices::reduce_strength),
        Transformation::Constants => BeforeSimplifying(constants::fold),
        Transformation::Rows => AfterSimplifying(loops::split_into_rows),
        Transformation::Lanes => AfterSimplifying(loops::run_in_lanes),
        Transformation::Unroll => AfterSimplifying(unroll::unroll),
        Transformation::Division => AfterSimplifying(division::before_loops::replace),
    }
}

/// Turns a copy of a kernel into a variant of it.
pub(super) fn apply(device: &mut Module, clone: &str, variant: &Variant) -> Result<Vec<Remark>, llvm::Error> {
    let mut remarks = use_facts(device, clone, variant)?;
    if let Some(mapping) = &variant.mapping {
        remarks.extend(remap::apply(device, clone, variant, mapping)?);
    }
    rounding::release(device, CallTree::named(device, clone).nodes.iter().map(|node| node.function));
    for entry in variant.transformations.iter().copied().map(entry) {
        if let Entry::AfterSimplifying(transform) = entry {
            remarks.extend(transform(device, clone, variant)?);
        }
    }
    Ok(remarks)
}

/// The first part of that: it tells the copy its preconditions, and simplifies it.
pub(super) fn use_facts(device: &mut Module, clone: &str, variant: &Variant) -> Result<Vec<Remark>, llvm::Error> {
    let mut remarks = Vec::new();
    {
        let tree = CallTree::named(device, clone);
        let accesses = Accesses::of(&tree);
        for entry in variant.transformations.iter().copied().map(entry) {
            if let Entry::BeforeSimplifying(transform) = entry {
                remarks.extend(transform(&tree, &accesses, variant));
            }
        }
    }
    simplify::simplify(device, clone)?;
    Ok(remarks)
}

//! Gives the independent turns of a thread's loop to logical threads of their own.
//!
//! It rewrites a kernel that is open into another, with a larger box and without the loop. The other passes then work
//! on that as on any other.

mod independence;
mod plan;
mod rewrite;

use self::plan::{Coordinate, Plan};
use super::gpu::Gpu;
use super::logical::{self, Logical};
use super::{Offer, Proposals, propose_for};
use crate::analysis::kernel::CallTree;
use crate::llvm::{self, Module};
use crate::passes::mapping::{Mapping, Space};
use crate::passes::transformations::copy::{copy_tree, erase_tree};
use crate::passes::variant::Variant;
use crate::passes::{Options, Pass, Remark};

/// How many of the mappings of the larger box are offered, and how many of the original box beside them.
const MAX_OFFERS: usize = 2;
const MAX_OTHERS: usize = 1;

/// The mappings for a kernel that is open, once a loop of it is spread, or why none can be. It is left as it is.
pub fn propose(
    device: &mut Module,
    clone: &str,
    space: &Space,
    variant: &Variant,
    options: &Options,
) -> Result<Offer, llvm::Error> {
    if !options.allows(Pass::Spread) {
        return Ok((Vec::new(), Vec::new()));
    }
    if let Err(refusals) = Plan::choose(&Logical::of(&CallTree::named(device, clone), space, variant)) {
        return Ok((Vec::new(), refusals));
    }
    let copy =
        copy_tree(device.function(clone).expect("the module defines the clone"), &format!("{clone}_spread")).name();
    let mut space = space.clone();
    apply(device, &copy, &mut space, variant)?;
    let Proposals { base, mut offered, .. } = propose_for(device, &copy, &space, variant, options);
    let has_loop = CallTree::named(device, &copy).loops().next().is_some();
    let warp = Gpu::of(device).expect("the GPU is known").warp;
    erase_tree(device, &copy);
    // The larger box has too many threads for blocks of one warp. If they are still long, items may leave too few.
    offered.retain(|other| other.threads() != Some(warp) || base.threads() == Some(warp));
    if offered.is_empty() || (has_loop && !offered.contains(&base)) {
        offered.insert(0, base);
    }
    offered.drain(..offered.len().saturating_sub(MAX_OFFERS));
    Ok((offered, Vec::new()))
}

/// Spreads a loop of a kernel that is open, and changes its box to match. A nest of grid-stride loops goes as a whole.
pub fn apply(
    device: &mut Module,
    clone: &str,
    space: &mut Space,
    variant: &Variant,
) -> Result<Vec<Remark>, llvm::Error> {
    let mut remarks = Vec::new();
    loop {
        let strides_grid = {
            let tree = CallTree::named(device, clone);
            let is_wanted = |plan: &Plan<'_>| remarks.is_empty() || plan.coordinate == Coordinate::Work;
            let Some(plan) = Plan::choose(&Logical::of(&tree, space, variant)).ok().filter(is_wanted) else { break };
            remarks.push(plan.remark());
            rewrite::replace_loop(&tree, &plan);
            *space = plan.space;
            plan.coordinate == Coordinate::Work
        };
        logical::tidy(device, clone)?;
        if !strides_grid {
            break;
        }
    }
    Ok(remarks)
}

/// The mappings of the larger box go last, as the most promising. A few others stay, for when its conditions fail.
pub fn merge(mut others: Vec<Mapping>, spread: Vec<Mapping>) -> Vec<Mapping> {
    if !spread.is_empty() {
        others.drain(..others.len().saturating_sub(MAX_OTHERS));
    }
    [others, spread].concat()
}

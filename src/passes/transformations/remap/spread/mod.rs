//! Gives the independent turns of a thread's loop to logical threads of their own.
//!
//! It rewrites a kernel that is open into another, with a larger box and without the loop. The other passes then work
//! on that as on any other.

mod independence;
mod plan;
mod rewrite;

use self::plan::Plan;
use super::logical::{self, Logical};
use super::{Proposals, propose_for};
use crate::analysis::kernel::CallTree;
use crate::llvm::{self, Module};
use crate::passes::mapping::{Mapping, Space};
use crate::passes::transformations::copy::{copy_tree, erase_tree};
use crate::passes::variant::Variant;
use crate::passes::{Options, Pass, Remark};

/// How many of the mappings of the larger box are offered.
const MAX_OFFERS: usize = 3;

/// The mappings for a kernel that is open, once a loop of it is spread, or why none can be. It is left as it is.
pub fn propose(
    device: &mut Module,
    clone: &str,
    space: &Space,
    variant: &Variant,
    options: &Options,
) -> Result<(Vec<Mapping>, Vec<Remark>), llvm::Error> {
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
    erase_tree(device, &copy);
    offered.drain(..offered.len().saturating_sub(MAX_OFFERS));
    Ok((if offered.is_empty() { vec![base] } else { offered }, Vec::new()))
}

/// Spreads the loop of a kernel that is open, and changes its box to match.
pub fn apply(device: &mut Module, clone: &str, space: &mut Space, variant: &Variant) -> Result<Remark, llvm::Error> {
    let remark = {
        let tree = CallTree::named(device, clone);
        let plan =
            Plan::choose(&Logical::of(&tree, space, variant)).expect("the clone is as it was when it was spread");
        let remark = plan.remark();
        rewrite::replace_loop(&tree, &plan);
        *space = plan.space;
        remark
    };
    logical::tidy(device, clone)?;
    Ok(remark)
}

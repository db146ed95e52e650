//! Reshapes the loops of a clone for a CPU. No operation of a work item changes, and none changes its place in the
//! item's order.

mod lanes;
mod rows;
mod strips;

pub(super) use self::strips::{Copies, Counted};
use crate::analysis::kernel::{Accesses, CallTree};
use crate::llvm::{self, Block, Function, Loops, Module};
use crate::passes::Remark;
use crate::passes::variant::Variant;

/// Gives each loop one way in, dedicated ways out, and a phi for each value that leaves it.
const CANONICAL: &str = "loop-simplify,lcssa";
/// Takes what is fixed for a row out of the row's loop.
const AFTER_ROWS: &str = "simplifycfg,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    loop-mssa(licm,simple-loop-unswitch<nontrivial>),gvn,simplifycfg,instcombine<no-verify-fixpoint>,loop(indvars),simplifycfg";
const AFTER_LANES: &str =
    "sroa,simplifycfg,adce,early-cse<memssa>,loop-mssa(licm),instcombine<no-verify-fixpoint>,simplifycfg";

/// Whether a kernel has a division that [`split_into_rows`] would take out of a loop.
pub fn has_rows(tree: &CallTree<'_>) -> bool {
    !tree.target.is_gpu() && tree.loops().any(|items| rows::Rows::find(tree, items).is_some())
}

/// Whether a kernel has an inner loop that [`run_in_lanes`] may run for several work items at once.
pub fn may_have_lanes(tree: &CallTree<'_>) -> bool {
    !tree.target.is_gpu() && tree.loops().any(lanes::has_candidate)
}

pub(super) fn split_into_rows(device: &mut Module, clone: &str, _: &Variant) -> Result<Vec<Remark>, llvm::Error> {
    rewrite(device, clone, has_rows, rows::split_all, AFTER_ROWS)
}

pub(super) fn run_in_lanes(device: &mut Module, clone: &str, variant: &Variant) -> Result<Vec<Remark>, llvm::Error> {
    let vectorise = |tree: &CallTree<'_>| lanes::vectorise_all(tree, &Accesses::of(tree), &variant.disjoint());
    rewrite(device, clone, may_have_lanes, vectorise, AFTER_LANES)
}

/// Makes one change to canonical loops if it may apply, and tidies up if it did.
fn rewrite(
    device: &mut Module,
    clone: &str,
    may_apply: fn(&CallTree<'_>) -> bool,
    change: impl Fn(&CallTree<'_>) -> Vec<Remark>,
    tidy: &str,
) -> Result<Vec<Remark>, llvm::Error> {
    if !may_apply(&CallTree::named(device, clone)) {
        return Ok(Vec::new());
    }
    let functions = CallTree::names(device, clone);
    for function in &functions {
        if device.function(function).is_some_and(drop_stray_hints) {
            device.run_function_passes(function, "simplifycfg")?;
        }
        device.run_function_passes(function, CANONICAL)?;
    }
    let remarks = change(&CallTree::named(device, clone));
    if remarks.iter().any(|remark| remark.applied) {
        functions.iter().try_for_each(|function| device.run_function_passes(function, tidy))?;
    }
    Ok(remarks)
}

/// A block that LLVM puts on an edge out of a latch gets a copy of the loop's hints. Those keep it from being merged
/// away again, and so leave the loop with two exits. Returns whether there was any such block.
fn drop_stray_hints<'m>(function: Function<'m>) -> bool {
    let loops = Loops::of(function);
    let is_latch =
        |block: Block<'m>| block.successors().any(|next| loops.headed_by(next).is_some_and(|own| own.contains(block)));
    let hinted = function.blocks().filter(|block| block.terminator().metadata("llvm.loop").is_some());
    let strays = Vec::from_iter(hinted.filter(|&block| !is_latch(block) && block.terminator().condition().is_none()));
    strays.iter().for_each(|block| block.terminator().remove_metadata("llvm.loop"));
    !strays.is_empty()
}

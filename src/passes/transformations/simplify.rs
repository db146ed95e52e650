//! Has LLVM put a clone's facts to use.

use crate::analysis::kernel::CallTree;
use crate::llvm::{self, Call, Function, Module, Opcode, Value};
use crate::passes::propagate::propagate_into;

/// Puts the facts to use, so far as to settle trip counts and keep accumulators in registers. It does not vectorise:
/// that is left to the stock pipeline, which runs next.
const SIMPLIFY: &str = "sroa,early-cse<memssa>,sccp,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop-mssa(loop-instsimplify,loop-simplifycfg,licm),gvn,instcombine<no-verify-fixpoint>,\
    loop(indvars,loop-deletion),simplifycfg";
const FINISH: &str =
    "loop(loop-unroll-full),sroa,mldst-motion,gvn,instcombine<no-verify-fixpoint>,dse,loop-mssa(licm),adce,simplifycfg";

/// Enough for a function that only starts parallel regions.
const FORWARD: &str = "sccp,instsimplify";

pub(super) fn simplify(device: &mut Module, clone: &str) -> Result<(), llvm::Error> {
    run(device, clone, SIMPLIFY)?;
    run(device, clone, FINISH)
}

/// Runs a pipeline on each function of a clone, callers first, so that what becomes constant is passed down.
fn run(device: &mut Module, clone: &str, pipeline: &str) -> Result<(), llvm::Error> {
    for name in CallTree::names(device, clone) {
        let Some(function) = device.function(&name) else { continue };
        propagate_into(function);
        device.run_function_passes(&name, if only_forks(function) { FORWARD } else { pipeline })?;
    }
    Ok(())
}

fn only_forks(function: Function<'_>) -> bool {
    let is_on_stack = |address: Value<'_>| address.without_offsets().is(Opcode::Alloca);
    function.calls().filter_map(Call::site).any(|site| site.is_callback())
        && function
            .instructions()
            .filter(|found| found.may_write())
            .filter_map(|write| write.address())
            .all(is_on_stack)
}

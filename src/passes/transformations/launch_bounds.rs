//! Gives a GPU clone launch bounds for its block size, so that the assembler may use every register that fits.
//! The sizes themselves are folded like any other number, in `constants.rs`.

use crate::analysis::kernel::{Accesses, CallTree};
use crate::llvm::{Attributes, Place};
use crate::offload::Target;
use crate::passes::Remark;
use crate::passes::variant::Variant;

pub(super) const AMDGPU_BOUNDS: &str = "amdgpu-flat-work-group-size";

/// Sets the bounds, unless the user has. A user's bounds already let the clone launch wherever the kernel would.
pub(super) fn set(tree: &CallTree<'_>, accesses: &Accesses<'_, '_>, variant: &Variant) -> Vec<Remark> {
    let (kernel, Some(threads)) = (tree.kernel(), variant.threads()) else { return Vec::new() };
    match tree.target {
        // A function from another object may need more registers than the bounds allow.
        Target::Nvptx if accesses.synchronises => {}
        Target::Nvptx
            if !["nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"]
                .iter()
                .any(|name| kernel.has(Place::Function, name)) =>
        {
            kernel.add_text(Place::Function, "nvvm.maxntid", &threads.to_string());
        }
        Target::Amdgpu if kernel.text(Place::Function, AMDGPU_BOUNDS).is_none_or(|bounds| bounds == "1,1024") => {
            kernel.add_text(Place::Function, AMDGPU_BOUNDS, &format!("1,{threads}"));
        }
        _ => {}
    }
    Vec::new()
}

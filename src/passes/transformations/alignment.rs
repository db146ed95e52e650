//! Tells a kernel which of its buffers are aligned, so that one thread's consecutive loads can become one wide load.

use crate::analysis::kernel::{Accesses, CallTree};
use crate::llvm::{Attributes, Metadata, Place};
use crate::offload::Input;
use crate::passes::Remark;
use crate::passes::variant::{ALIGNMENT, Precondition, Variant};

/// Marks a clone's aligned parameters, and its loads of aligned pointers from structs.
pub(super) fn mark(tree: &CallTree<'_>, _: &Accesses<'_, '_>, variant: &Variant) -> Vec<Remark> {
    mark_buffers(tree, |buffer| variant.assumes(Precondition::Aligned(buffer)));
    Vec::new()
}

pub(super) fn mark_buffers(tree: &CallTree<'_>, is_aligned: impl Fn(Input) -> bool) {
    let context = tree.module.context();
    for load in tree.instructions().filter(|found| found.ty().is_pointer()) {
        if tree.input(load.value()).is_some_and(&is_aligned) {
            load.set_metadata("align", Metadata::node(context, [Metadata::constant(context.i64(ALIGNMENT))]));
        }
    }
    for index in (0..tree.kernel().parameter_count()).filter(|&index| is_aligned(Input::Parameter(index))) {
        tree.kernel().add(Place::Parameter(index), "align", ALIGNMENT);
    }
}

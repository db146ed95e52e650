//! Tells a kernel which of its buffers are aligned, so that one thread's consecutive loads can become one wide load.

use super::plan::{Buffers, Site};
use super::{Facts, noalias};
use crate::analysis::host::{CallPath, Known};
use crate::analysis::kernel::CallTree;
use crate::llvm::{Attributes, Metadata, Place};
use crate::offload::Input;
use crate::passes::{Pass, Remark};

const BYTES: u64 = 16;

/// Finds the buffers that would gain, and that are proved aligned or likely to pass a check.
pub(super) fn plan(site: &mut Site<'_, '_>, buffers: &mut Buffers) {
    let (summary, launch) = (site.summary, site.launch);
    for &buffer in summary.would_gain_from_alignment.iter().filter(|_| site.options.allows(Pass::Alignment)) {
        let pointer = site.buffer(buffer, &CallPath::default());
        let is_offset = |known: &Known<'_>| matches!(known, Known::Address(_, offset) if offset.is_none_or(|bytes| bytes % BYTES.cast_signed() != 0));
        // A failed check loses every other fact too, which a CPU's small gain is not worth risking.
        let is_start_on_heap =
            pointer.proved_addresses().is_some_and(|all| all.iter().all(|(object, _)| object.is_on_heap()));
        let is_likely = !pointer.known.iter().any(is_offset) && (summary.is_for_gpu || is_start_on_heap);
        let name = launch.describe(buffer);
        if noalias::is_whole_allocation(&pointer) && !launch.is_mapped(buffer) {
            site.remark(Remark::applied(Pass::Alignment, format!("{name} is aligned to {BYTES} bytes: proved")));
        } else if !is_likely || !launch.can_guard_buffer(buffer) {
            site.remark(Remark::declined(
                Pass::Alignment,
                format!("{name} may point into the middle of its allocation"),
            ));
            continue;
        } else {
            site.remark(Remark::applied(
                Pass::Alignment,
                format!("{name} is aligned to {BYTES} bytes: checked at the launch"),
            ));
            buffers.aligned_to_check.insert(buffer);
        }
        buffers.aligned.insert(buffer);
    }
}

/// Marks a clone's aligned parameters, and its loads of aligned pointers from structs.
pub(super) fn mark(tree: &CallTree<'_>, facts: &Facts) {
    let context = tree.module.context();
    for load in tree.instructions().filter(|found| found.ty().is_pointer()) {
        if tree.input(load.value()).is_some_and(|input| facts.aligned.contains(&input)) {
            load.set_metadata("align", Metadata::node(context, [Metadata::constant(context.i64(BYTES))]));
        }
    }
    for buffer in &facts.aligned {
        if let Input::Parameter(index) = *buffer {
            tree.kernel().add(Place::Parameter(index), "align", BYTES);
        }
    }
}

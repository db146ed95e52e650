//! Keeps in a register what a thread's atomics do to one fixed address, and makes one atomic of it at the exit.

use super::site::{Site, copy_atomic, recompute};
use crate::llvm::{Instruction, Module};
use crate::passes::transformations::remap::logical::after_slots;

/// Replaces the sites at each fixed address by one, and returns the new atomics.
pub(super) fn accumulate<'m>(
    module: &'m Module,
    sites: &mut Vec<Site<'m>>,
    exit: Instruction<'m>,
) -> Vec<Instruction<'m>> {
    let mut pending = Vec::from_iter(sites.extract_if(.., |site| site.is_fixed));
    let mut totals = Vec::new();
    while let Some(first) = pending.first().cloned() {
        let (operation, address) = (first.operation, first.atomic.operand(0));
        let (start, end) = (after_slots(module, exit.function()), module.before(exit));
        let total = start.stack_slot(operation.ty);
        start.store(operation.identity(), total, 0);
        let atomic = copy_atomic(&end, first.atomic, [recompute(&end, address), end.load(operation.ty, total, 0)]);
        let is_alike = |site: &mut Site<'m>| {
            site.operation == operation
                && module.base_and_offset(site.atomic.operand(0)) == module.base_and_offset(address)
        };
        for site in pending.extract_if(.., is_alike) {
            let builder = module.before(site.atomic);
            let so_far = builder.load(operation.ty, total, 0);
            builder.store(operation.combine(&builder, so_far, site.atomic.operand(1)), total, 0);
            module.erase(site.atomic);
        }
        sites.push(Site { atomic, ..first });
        totals.push(atomic);
    }
    totals
}

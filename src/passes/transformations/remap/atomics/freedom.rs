//! Whether an atomic may be left to another thread of its block, or to a later moment.
//!
//! A kernel that has a logical form orders no accesses beyond its block, and waits for nothing outside it.

use super::operation::Operation;
use crate::analysis::kernel::{Access, Accesses, CallTree, Origin, Pairs};
use crate::llvm::Opcode;

/// Whether this is an atomic update that may be of more than a block's own memory.
pub(super) fn is_atomic_on_memory(access: &Access<'_>) -> bool {
    access.instruction.is(Opcode::AtomicRMW) && access.origins != [Origin::Scratch].into()
}

/// The buffers that must be disjoint for nothing in the kernel to tell when an atomic is done, or why something may.
pub(super) fn conditions_for_moving<'m>(
    tree: &CallTree<'m>,
    accesses: &Accesses<'_, 'm>,
    atomic: &Access<'m>,
) -> Result<Pairs, &'static str> {
    if atomic.instruction.is_used() {
        return Err("its result is used");
    }
    let operation = Operation::of(atomic.instruction).ok_or("its operands cannot be combined")?;
    if !atomic.is_of_buffers() || atomic.instruction.function() != tree.kernel() {
        return Err("its address cannot be traced to an argument");
    }
    if accesses.has_hidden {
        return Err("the kernel has code that may order it with other accesses");
    }
    let others = accesses.all.iter().filter(|other| Operation::of(other.instruction) != Some(operation));
    let pairs: Option<Vec<_>> = others.map(|other| accesses.separation(atomic, other)).collect();
    Ok(pairs.ok_or("another access may touch the same place")?.into_iter().flatten().collect())
}

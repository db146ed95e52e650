//! Unrolls inner loops before they are jammed. Several turns' loads are then in flight at once, and where a loop walks
//! along a row they become one wide load. LLVM would find the jammed loop too large to unroll.

use super::body::Body;
use super::cost::size_of_copies;
use super::variation::Variation;
use crate::llvm::{Block, Loop};

/// How many turns of a loop become one.
pub(super) const TURNS: u32 = 4;
/// How many instructions one turn may have for all the items.
const MAX_TURN_SIZE: usize = 120;

/// The headers of the loops to unroll: small ones that only load, with the same turns for all items.
pub(super) fn to_unroll<'m>(body: &Body<'_, 'm>, variation: &Variation<'m>) -> Vec<Block<'m>> {
    let gains = |own: &Loop<'_, 'm>| {
        own.blocks().count() == 1
            && !own.has_unroll_hint()
            && own.trip_count().is_none_or(|count| count > TURNS)
            && !variation.line.stop(own.header()).is_masked()
            && own.instructions().any(|found| body.is_load_from_memory(found))
            && own.instructions().all(|found| !found.may_write())
            && size_of_copies(own.instructions(), variation) <= MAX_TURN_SIZE
    };
    // A kernel with barriers has its data in shared memory already.
    let loops = body.loops().all().filter(|_| body.collectives().next().is_none());
    loops.filter(gains).map(Loop::header).collect()
}

//! Has one physical thread do the work of several logical threads, its *items*.
//!
//! The whole kernel is unrolled and jammed: all items' copies of one instruction come together, so their loads are in
//! flight at once, and what they have in common is done once. Logical threads do not race, so any such order is valid.
//!
//! | File | Job |
//! |---|---|
//! | `choice.rs`, `width.rs`, `cost.rs` | Which items to propose |
//! | `variation.rs`, `line.rs` | Which values and branches differ between the items |
//! | `agreement.rs`, `versions.rs` | A version with no masks for the tests of bounds, and one for the edges |
//! | `turns.rs` | Which loops to unroll first |
//! | `jam.rs`, `copies.rs` | The new branches, and the new instructions |
//! | `shared.rs` | Each logical block's own shared memory |
//! | `sums.rs`, `addresses.rs` | Which accesses are the same, and which are neighbours |

mod addresses;
mod agreement;
mod body;
mod choice;
mod copies;
mod cost;
mod items;
mod jam;
mod line;
mod shared;
mod sums;
mod turns;
mod variation;
mod versions;
mod width;

use self::body::Body;
pub use self::choice::propose;
use self::items::Items;
pub(super) use self::line::in_order;
use self::versions::Versions;
use super::logical::Logical;
use super::placement::Placement;
use crate::analysis::kernel::CallTree;
use crate::llvm::{self, Block, Module, Opcode};
use crate::passes::mapping::{Layout, Mapping, Unit};
use crate::passes::variant::Variant;
use crate::passes::{Pass, Remark};

/// Gives each loop one way round, and phis for all that leaves it. A kernel that has only been enclosed has those
/// already, so its blocks stay as they were when its items were proposed.
const PREPARE: &str = "loop-simplify,lcssa";
const AFTER_UNROLLING: &str = "simplifycfg,instsimplify,loop-simplify,lcssa";
/// Removes the old body, and puts the copies' variables in registers.
const FINISH: &str = "unreachableblockelim,mem2reg,sccp,early-cse,simplifycfg";

/// Whether another pass may give a kernel items: it never jumps into a loop, and has no arrays on the stack.
pub fn is_possible(logical: &Logical<'_, '_>) -> bool {
    Body::of(logical, logical.entry_test().block()).is_ok()
        && !logical.kernel().instructions().any(|found| found.is(Opcode::Alloca))
}

/// Gives each thread the mapping's items. It leaves no read of a logical coordinate.
///
/// What another pass has added for the physical thread runs once, so far as it does not depend on a coordinate. Any
/// barrier that it has added must be reached by all the items.
pub fn apply(
    device: &mut Module,
    clone: &str,
    variant: &Variant,
    mapping: &Mapping,
) -> Result<Vec<Remark>, llvm::Error> {
    let items = Items(mapping.dimensions.clone());
    if items.all().len() == 1 {
        return Ok(Vec::new());
    }
    device.run_function_passes(clone, PREPARE)?;
    while device.unroll(|device| next_to_unroll(device, clone, variant, mapping)) {
        device.run_function_passes(clone, AFTER_UNROLLING)?;
    }
    let remarks = replace_body(device, clone, variant, mapping, &items);
    device.run_function_passes(clone, FINISH)?;
    Ok(remarks)
}

fn next_to_unroll<'m>(
    device: &'m Module,
    clone: &str,
    variant: &Variant,
    mapping: &Mapping,
) -> Option<(Block<'m>, u32)> {
    let tree = CallTree::named(device, clone);
    let logical = Logical::of(&tree, &mapping.space, variant);
    let body = Body::of(&logical, tree.kernel().blocks().next()?).ok()?;
    let main = Versions::of(&body, &Items(mapping.dimensions.clone())).main;
    turns::to_unroll(&body, &main).first().map(|&header| (header, turns::TURNS))
}

fn replace_body(device: &Module, clone: &str, variant: &Variant, mapping: &Mapping, items: &Items) -> Vec<Remark> {
    let kernel = device.function(clone).expect("the module defines the clone");
    let first = kernel.instructions().next().expect("the clone has a body");
    let (entry, old_start) = (first.block(), first.split_block());
    let tree = CallTree::of(device, kernel);
    let logical = Logical::of(&tree, &mapping.space, variant);
    let mut body = Body::of(&logical, old_start).expect("items are proposed only for a kernel that can have them");
    body.shared.copy(&logical, items.all().len() - 1);
    let versions = Versions::of(&body, items);
    assert_eq!(versions.obstacle(&body), None, "the kernel is as it was when its items were proposed");
    let remarks = describe(&body, &versions, mapping);

    let builder = device.before(entry.terminator());
    let new_start = builder.new_block();
    builder.go_to(new_start);
    let placement = Placement::new(&builder, mapping);
    let first = Vec::from_iter(items.0.iter().map(|&dimension| placement.coordinate(dimension, 0)));
    versions.build(&builder, &body, &first);
    entry.terminator().set_operand(0, new_start.value());
    remarks
}

fn describe<'m>(body: &Body<'_, 'm>, versions: &Versions<'m>, mapping: &Mapping) -> Vec<Remark> {
    let counts = mapping.dimensions.iter().filter(|own| own.items > 1).map(|own| own.items.to_string());
    let what = match (mapping.space.unit, mapping.dimensions[0].layout) {
        (Unit::Block, _) => "blocks",
        (Unit::Thread, Layout::Neighbours) => "neighbouring threads",
        (Unit::Thread, Layout::Strided) => "threads",
    };
    let cost = cost::Cost::of(body, &versions.main);
    let all = [
        (true, format!("each does the work of {} {what}", Vec::from_iter(counts).join(" by "))),
        (width::wide_accesses(body, &versions.main, &body.preconditions) > 0, "neighbours share wide accesses".into()),
        (cost.saved_loads > 0, "loads that its items have in common are made once".into()),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, message)| Remark::applied(Pass::Coarsen, message)).collect()
}

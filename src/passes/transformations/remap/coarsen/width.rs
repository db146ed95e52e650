//! How many neighbours make a wide access, and what a launch must promise for it.

use std::collections::BTreeSet;

use super::body::Body;
use super::items::Items;
use super::sums::Sums;
use super::turns::{self, TURNS};
use super::variation::Variation;
use super::versions::Versions;
use crate::analysis::index::Atom;
use crate::llvm::{Block, Instruction};
use crate::offload::Axis;
use crate::passes::mapping::Mapping;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// How many neighbours along an axis make the widest access, if any access is contiguous. Where the elements differ
/// in size, the smaller ones still fill a word.
pub(super) fn neighbours(body: &Body<'_, '_>, axis: Axis) -> Option<u32> {
    let sizes = BTreeSet::from_iter(body.instructions().filter_map(|access| contiguous_size(body, access, axis)));
    Some((ALIGNMENT / sizes.last()?).max((ALIGNMENT / sizes.first()?).min(4)) as u32)
}

/// The bytes of an access, if it is narrow and those of the threads along an axis lie side by side.
pub(super) fn contiguous_size<'m>(body: &Body<'_, 'm>, access: Instruction<'m>, axis: Axis) -> Option<u64> {
    let (index, size) = (body.logical.index(), body.logical.tree.module.store_size(access.accessed_type()?));
    let (stride, _) = index.stride(&index.form(access.address()?, access), &Atom::Logical(axis))?;
    (stride.as_constant() == Some(size.cast_signed()) && size.is_power_of_two() && size < ALIGNMENT).then_some(size)
}

/// Adds the fewest preconditions that make the most accesses wide, unless none can be.
pub(super) fn with_preconditions(body: &Body<'_, '_>, mut mapping: Mapping) -> Option<Mapping> {
    let variation = Versions::of(body, &Items(mapping.dimensions.clone())).main;
    let (index, factor, mut needs) = (body.logical.index(), mapping.dimensions[0].items.max(TURNS), BTreeSet::new());
    let forms = body.instructions().filter_map(|access| Some(index.form(access.address()?, access)));
    for atom in forms.flat_map(|form| index.atoms_under(&form, |_| true)) {
        match atom {
            Atom::Opaque(buffer) if buffer.ty().is_pointer() => {
                needs.extend(body.input(buffer).map(Precondition::Aligned))
            }
            Atom::Fixed(number) if body.logical.host_knows(&number) => {
                needs.extend(number.inputs().into_iter().map(|input| Precondition::Multiple(input, factor)))
            }
            _ => {}
        }
    }
    let count = |needs: &BTreeSet<_>| wide_accesses(body, &variation, &(needs | &body.preconditions));
    let most = Some(count(&needs)).filter(|&most| most > 0)?;
    for need in needs.clone().into_iter().rev() {
        needs.remove(&need);
        needs.extend((count(&needs) < most).then_some(need));
    }
    mapping.preconditions.extend(needs);
    Some(mapping)
}

/// How many of the body's accesses the items would share with their neighbours, or with a loop's next turns.
pub(super) fn wide_accesses<'m>(
    body: &Body<'_, 'm>,
    variation: &Variation<'m>,
    preconditions: &BTreeSet<Precondition>,
) -> usize {
    let mut sums = Sums::new(body, variation, preconditions);
    let unrolled = turns::to_unroll(body, variation).into_iter().flat_map(Block::instructions);
    let along_loops = unrolled.filter(|&load| load.is_plain_load() && sums.is_wide_in_loop(load)).count();
    along_loops + body.instructions().filter(|&access| sums.is_wide(access)).count()
}

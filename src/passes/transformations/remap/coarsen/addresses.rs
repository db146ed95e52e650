//! Where each item's loads and stores go: which are a constant distance apart, and which can become one wide access.

use std::collections::HashSet;

use super::items::{Dimensions, Item};
use super::sums::{Sum, Sums};
use super::turns::TURNS;
use crate::analysis::index::Atom;
use crate::analysis::reachable;
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::variant::ALIGNMENT;

/// One item's address at one access.
#[derive(Clone, PartialEq)]
pub(super) struct Address {
    base: Sum,
    offset: i128,
    /// A power of two that it is a multiple of, up to [`ALIGNMENT`].
    pub alignment: u64,
}

impl Address {
    pub fn distance_from(&self, other: &Self) -> Option<i64> {
        let distance = i32::try_from(self.offset.wrapping_sub(other.offset)).ok();
        distance.filter(|_| self.base == other.base).map(i64::from)
    }
}

impl<'m> Sums<'_, 'm> {
    /// The address, if this is a plain load or store.
    pub fn address(&mut self, access: Instruction<'m>, item: Item) -> Option<Address> {
        let mut base = self.of(access.address().filter(|_| !access.is_ordered())?, access, item);
        let alignment = 1 << self.zeros(&base).min(ALIGNMENT.ilog2());
        Some(Address { offset: base.remove(&Vec::new()).unwrap_or(0), base, alignment })
    }

    /// Whether the accesses of the neighbours along some dimension can become one.
    pub fn is_wide(&mut self, access: Instruction<'m>) -> bool {
        let (Some(ty), variation) = (access.accessed_type(), self.variation) else { return false };
        let (size, items) = (self.body.logical.tree.module.store_size(ty), &variation.items);
        items.0.iter().enumerate().any(|(dimension, own)| {
            let width = ALIGNMENT.min(size * u64::from(own.items));
            let starts_group = |item| {
                let pair = self.address(access, item).zip(self.address(access, item + items.step(dimension)));
                pair.is_some_and(|(first, second)| {
                    first.alignment >= width && second.distance_from(&first) == Some(size.cast_signed())
                })
            };
            let copies = variation.copies(*access).into_iter();
            width > size && copies.filter(|&item| items.place(item, dimension) == 0).all(starts_group)
        })
    }

    /// Whether a load walks along a row in a loop of one block, so that several turns' loads can become one.
    pub fn is_wide_in_loop(&mut self, load: Instruction<'m>) -> bool {
        let size = self.body.logical.tree.module.store_size(load.ty());
        let (width, counter) = (ALIGNMENT.min(size * u64::from(TURNS)), self.of_atom(&Atom::Counter(load.block()), 0));
        self.variation.copies(*load).into_iter().all(|item| {
            let mut first = self.of(load.operand(0), load, item);
            let step = counter.keys().next().and_then(|counter| first.remove(counter));
            width > size && step == Some(size.into()) && self.zeros(&first) >= width.ilog2()
        })
    }

    /// The instructions by which the items' addresses differ, if an item that is absent can run them all. Without
    /// their flags, they then give it the address that it would have had.
    pub fn steps_to_address(&self, access: Instruction<'m>) -> Option<HashSet<Instruction<'m>>> {
        let differing =
            |value: Value<'m>| value.as_instruction().filter(|_| self.variation.get(value) != Dimensions::NONE);
        let steps = reachable(differing(access.address()?), |step| step.operands().filter_map(differing));
        let can_run = |step: Instruction<'m>| match step.is(Opcode::Phi) {
            true => self.body.loops().headed_by(step.block()).is_some(),
            false => step.is_speculatable() && !step.may_read(),
        };
        steps.map(|step| can_run(step).then_some(step)).collect()
    }
}

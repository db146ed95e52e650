//! The logical threads that one physical thread runs.

use std::ops::{BitOr, BitOrAssign, Range};

use crate::calls::Axis;
use crate::llvm::{Builder, Opcode, Value};
use crate::passes::mapping::Dimension;
use crate::passes::transformations::remap::logical::Marker;

/// One of a thread's items, by its number. The first dimension counts fastest.
pub(super) type Item = usize;

/// A box of items.
#[derive(Clone, PartialEq)]
pub(super) struct Items(pub Vec<Dimension>);

/// Some of the dimensions of the [`Items`].
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Dimensions(u8);

impl Items {
    pub fn all(&self) -> Range<Item> {
        0..self.step(self.0.len())
    }

    /// The dimension that lies along a logical axis.
    pub fn dimension_of(&self, axis: Axis) -> Option<usize> {
        self.0.iter().position(|own| own.axis == axis)
    }

    /// Those of some dimensions that have several items.
    pub fn among(&self, dimensions: impl IntoIterator<Item = usize>) -> Dimensions {
        Dimensions(dimensions.into_iter().filter(|&own| self.0[own].items > 1).fold(0, |all, own| all | 1 << own))
    }

    pub fn dimensions(&self) -> Dimensions {
        self.among(0..self.0.len())
    }

    /// How far an item's coordinate is from the first item's.
    pub fn offset(&self, item: Item, dimension: usize) -> u32 {
        self.place(item, dimension) as u32 * self.0[dimension].between_items()
    }

    /// Builds an item's coordinate from the first item's, if this value reads one.
    pub fn coordinate<'m>(
        &self,
        at: &Builder<'m>,
        first: &[Value<'m>],
        value: Value<'m>,
        item: Item,
    ) -> Option<Value<'m>> {
        let Some(Marker::Index(axis)) = Marker::of(value) else { return None };
        let dimension = self.dimension_of(axis)?;
        Some(at.binary(Opcode::Add, first[dimension], at.context().i32(self.offset(item, dimension))))
    }

    /// The first item that has the same place as this one along some dimensions. It stands for all that do.
    pub fn leader(&self, item: Item, dimensions: Dimensions) -> Item {
        let kept = (0..self.0.len()).filter(|&own| dimensions.has(own));
        kept.map(|own| self.place(item, own) * self.step(own)).sum()
    }

    /// One item for each place along some dimensions.
    pub fn leaders(&self, dimensions: Dimensions) -> Vec<Item> {
        self.all().filter(|&item| self.leader(item, dimensions) == item).collect()
    }

    /// The items that a leader stands for.
    pub fn followers(&self, leader: Item, dimensions: Dimensions) -> impl Iterator<Item = Item> {
        self.all().filter(move |&item| self.leader(item, dimensions) == leader)
    }

    /// The largest box of at most so many items that these can be cut into.
    pub fn part(&self, mut most: u32) -> Self {
        let cut = |whole: &Dimension| {
            let items = (1..=most).rfind(|&items| whole.items.is_multiple_of(items)).unwrap_or(1);
            most /= items;
            Dimension { items, ..*whole }
        };
        Self(self.0.iter().map(cut).collect())
    }

    pub fn place(&self, item: Item, dimension: usize) -> usize {
        item / self.step(dimension) % self.0[dimension].items as usize
    }

    /// How much an item's number grows from one place to the next.
    pub fn step(&self, dimension: usize) -> usize {
        self.0[..dimension].iter().map(|own| own.items as usize).product()
    }
}

impl Dimensions {
    pub const NONE: Self = Self(0);

    pub fn has(self, dimension: usize) -> bool {
        self.0 >> dimension & 1 == 1
    }
}

impl BitOr for Dimensions {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Dimensions {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

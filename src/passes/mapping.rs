//! How a variant maps a launch's logical threads onto a GPU. It holds no IR.

use std::collections::{BTreeMap, BTreeSet};

use super::Pass;
use super::variant::{Precondition, Variant};
use crate::analysis::index::Expression;
use crate::analysis::kernel::Pairs;
use crate::offload::{Axis, Input};

/// The work of a launch: one unit for each point of a box.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Space {
    pub unit: Unit,
    /// The sides of the box, for the logical axes from X on.
    pub sides: Vec<Side>,
    /// Whether the original has several threads for each point, which all do the same.
    pub has_copies: bool,
    /// Whether the points are the turns of a loop of the original's threads.
    pub is_spread: bool,
    /// The sizes of the original launch that the kernel reads, and so must be passed.
    pub sizes: Vec<Input>,
    /// What it takes for the box to be the launch's work.
    pub preconditions: BTreeSet<Precondition>,
}

impl Space {
    /// The logical axes.
    pub fn axes(&self) -> impl Iterator<Item = Axis> + use<> {
        Axis::ALL.into_iter().take(self.sides.len())
    }

    /// Makes sure that some buffers are disjoint, in the same way whether or not the variant has its mapping yet.
    pub fn keep_apart(&mut self, variant: &Variant, pairs: &Pairs) {
        self.preconditions.extend(Variant { mapping: None, ..variant.clone() }.lacks_of_disjoint(pairs));
    }
}

/// What may be moved without the kernel being able to tell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Unit {
    /// Each thread, since none works with another.
    Thread,
    /// Each block as a whole.
    Block,
}

/// The coordinates along one axis, from `first` to just before `end`. Both are from 0 to [`Side::LIMIT`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Side {
    pub first: Expression,
    pub end: Expression,
    /// A constant that `end` is at most, if there is a useful one.
    pub most: Option<u32>,
    /// How many of the coordinates one of the original's blocks has, if that is known.
    pub in_block: Option<u32>,
}

impl Side {
    /// It leaves room for the last block to reach past the end in 31 bits.
    pub const LIMIT: i64 = (1 << 31) - (1 << 16);
}

/// One way to run a [`Space`].
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Mapping {
    pub space: Space,
    /// One for each side. Neighbouring threads lie along the first, and the grid's axes follow this order.
    pub dimensions: Vec<Dimension>,
    /// How many more threads a block has, after those that the dimensions give it.
    pub helpers: u32,
    /// What those helpers do for the loops of the others.
    pub team: Option<Team>,
    /// Whether a loop takes what its rows and its columns have in common from shared tiles.
    pub has_tiles: bool,
    /// How many blocks a multiprocessor must have the registers for. Without a number, the assembler chooses.
    pub resident_blocks: Option<u32>,
    /// The buffers whose atomics are combined.
    pub contended: BTreeMap<Input, Contention>,
    /// What the passes need, beyond the space's own preconditions and the variant's.
    pub preconditions: BTreeSet<Precondition>,
}

/// How one logical axis is divided among blocks and threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Dimension {
    pub axis: Axis,
    /// How many threads a block has along it. That is 1 if the unit is the block.
    pub threads: u32,
    /// How many points each of those threads does.
    pub items: u32,
    pub layout: Layout,
}

/// The choices for a block whose helpers load, compute and store for the loops of its other threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) struct Team {
    /// Whether a helper takes neighbours together, wherever preconditions can let them be one access.
    pub is_wide: bool,
    /// The one pass whose loops get help, if the other is disabled.
    pub only: Option<Pass>,
}

/// Where one thread's items lie.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Layout {
    /// As many apart as there are threads.
    Strided,
    /// Side by side.
    Neighbours,
}

/// Which threads are likely to update the same place of a buffer, where the address is not fixed for the launch.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub(super) enum Contention {
    None,
    /// Those that are side by side.
    Neighbours,
    /// Any, since the data picks one of a few places.
    Bins,
}

impl Dimension {
    /// One item for each thread.
    pub fn plain(axis: Axis, threads: u32) -> Self {
        Self { axis, threads, items: 1, layout: Layout::Strided }
    }

    /// How many coordinates a block covers.
    pub fn span(self) -> u32 {
        self.threads * self.items
    }

    /// How far apart the coordinates of a thread's items are.
    pub fn between_items(self) -> u32 {
        if self.layout == Layout::Strided { self.threads } else { 1 }
    }

    /// The power of two that each block's first coordinate is a multiple of.
    pub fn alignment(self) -> u32 {
        1 << self.span().trailing_zeros()
    }
}

impl Mapping {
    pub fn new(space: Space, dimensions: Vec<Dimension>) -> Self {
        Self {
            space,
            dimensions,
            helpers: 0,
            team: None,
            has_tiles: false,
            resident_blocks: None,
            contended: BTreeMap::new(),
            preconditions: BTreeSet::new(),
        }
    }

    pub fn side(&self, dimension: Dimension) -> &Side {
        &self.space.sides[dimension.axis as usize]
    }

    /// How many threads a block has, unless blocks keep their shape.
    pub fn threads(&self) -> Option<u32> {
        let own: u32 = self.dimensions.iter().map(|dimension| dimension.threads).product();
        (self.space.unit == Unit::Thread).then_some(own + self.helpers)
    }

    /// Whether a loop runs through shared memory.
    pub fn is_staged(&self) -> bool {
        self.has_tiles || self.team.is_some()
    }

    /// The sizes to launch with.
    pub fn geometry(&self) -> BTreeMap<Input, Expression> {
        let blocks = |&dimension: &Dimension| {
            let Side { first, end, .. } = self.side(dimension).clone();
            (end - (first & (-i64::from(dimension.alignment())).into())).in_parts_of(dimension.span())
        };
        let ones = || std::iter::repeat(Expression::constant(1));
        let grid = Axis::ALL.map(Input::GridSize).into_iter().zip(self.dimensions.iter().map(blocks).chain(ones()));
        let block = self.threads().into_iter().flat_map(|threads| {
            Axis::ALL.map(Input::BlockSize).into_iter().zip([i64::from(threads).into()].into_iter().chain(ones()))
        });
        grid.chain(block).collect()
    }

    /// What the host passes after the other arguments, in 32 bits each: the sides' ends, and then the sizes. A block
    /// that keeps its shape and combines atomics gets that shape last.
    pub fn arguments(&self) -> Vec<Expression> {
        let ends = self.space.sides.iter().flat_map(|side| [side.first.clone(), side.end.clone()]);
        let needs_shape = self.space.unit == Unit::Block && !self.contended.is_empty();
        let shape = Axis::ALL.map(Input::BlockSize).into_iter().filter(|_| needs_shape);
        ends.chain(self.space.sizes.iter().copied().chain(shape).map(Expression::size)).collect()
    }
}

//! Which way a loop's accesses are contiguous, and what it takes for neighbours to go in one wide access.

use std::collections::BTreeSet;

use super::body::is_straight;
use super::cut::Cut;
use super::flow::Flow;
use super::order::{base_of, is_far_wrap};
use crate::analysis::index::{Assumption, Atom, Expression, Form, Index};
use crate::llvm::{Instruction, Opcode};
use crate::offload::Axis;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// The most neighbours that one producer takes.
const MAX_WIDTH: u64 = 8;

/// What differs between neighbouring producers.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Direction {
    Turns,
    Threads,
}

/// The accesses that producers make for each logical thread and turn, by how they lie in memory.
pub(super) struct Strides<'m> {
    pub direction: Direction,
    /// The producers' loads that no branch decides. A tile's are all started before any is used.
    pub early_loads: Vec<Instruction<'m>>,
    /// The loads and stores that are contiguous in that direction.
    pub contiguous: Vec<Instruction<'m>>,
    /// Those and the others, but for loads that are the same for all.
    own: Vec<Instruction<'m>>,
    along: Atom<'m>,
}

impl<'m> Strides<'m> {
    /// `axis` is the logical axis that a block's consumers lie along.
    pub fn of(index: &Index<'_, 'm>, flow: &Flow<'m>, cut: &Cut<'m>, axis: Atom<'m>) -> Self {
        let loads = cut.produced.iter().copied().filter(|&found| found.is(Opcode::Load) && !flow.is_scratch(found));
        let is_early = |load: &Instruction<'m>| {
            let slice = cut.body.slice(flow, [**load], |_| false);
            is_straight(&slice) && !slice.iter().any(|&found| flow.is_scratch(found))
        };
        let own = Vec::from_iter(loads.clone().filter(|&load| flow.varies(load)).chain(cut.stores.iter().copied()));
        let lying = |along: &Atom<'m>, is_near: fn(i64, i64) -> bool| {
            let is_near = |&access: &Instruction<'m>| {
                let stride = index.stride(&address(index, access), along).and_then(|found| found.0.as_constant());
                stride.is_some_and(|stride| is_near(stride, size(index, access) as i64))
            };
            Vec::from_iter(own.iter().copied().filter(is_near))
        };
        let (turn, shares_sectors) =
            (Atom::Counter(cut.body.counted.header), |stride: i64, _| (1..=32).contains(&stride.abs()));
        let (direction, along) = match lying(&axis, shares_sectors).len() > lying(&turn, shares_sectors).len() {
            true => (Direction::Threads, axis),
            false => (Direction::Turns, turn),
        };
        let contiguous = lying(&along, |stride, size| stride == size);
        Self { direction, early_loads: loads.filter(is_early).collect(), contiguous, own, along }
    }

    /// Whether the producers' accesses differ between logical threads.
    pub fn has_own_accesses(&self) -> bool {
        !self.own.is_empty()
    }

    /// Whether the places that differ between threads are the neighbour's of another turn, as in a convolution.
    pub fn slide(&self, index: &Index<'_, 'm>, cut: &Cut<'m>, axis: Axis) -> bool {
        let steps = |&access: &Instruction<'m>| {
            let bytes = |along| index.stride(&address(index, access), &along)?.0.as_constant().map(i64::unsigned_abs);
            [Atom::Logical(axis), Atom::Counter(cut.body.counted.header)].map(bytes)
        };
        let moving = Vec::from_iter(self.own.iter().map(steps).filter(|&[thread, _]| thread != Some(0)));
        !moving.is_empty() && moving.iter().all(|[thread, turn]| thread.is_some() && thread == turn)
    }

    /// Whether many threads along these axes would share each access. A cheap loop that ignores them all is one that
    /// a single thread runs.
    pub fn are_shared(&self, index: &Index<'_, 'm>, cut: &Cut<'m>, axes: impl Iterator<Item = Axis>) -> bool {
        let axes = Vec::from_iter(axes.map(Atom::Logical));
        let moves = |access, axis| index.stride(&address(index, access), axis).is_none_or(|found| found.0 != 0.into());
        let counts =
            Vec::from_iter(self.own.iter().map(|&access| axes.iter().filter(|axis| moves(access, axis)).count()));
        !counts.contains(&axes.len()) && (cut.is_costly() || counts.iter().any(|&count| count > 0))
    }

    /// How many neighbours' contiguous accesses can become one, and what must hold for that. `limits` are where the
    /// logical threads start and end along the axis.
    pub fn widen(
        &self,
        index: &Index<'_, 'm>,
        cut: &Cut<'m>,
        limits: [&Expression; 2],
    ) -> Option<(u64, BTreeSet<Precondition>)> {
        let sizes = || self.contiguous.iter().map(|&access| size(index, access));
        let width = (ALIGNMENT / sizes().max()?.max(1)).min(MAX_WIDTH);
        (cut.is_regular && width > 1 && sizes().all(u64::is_power_of_two)).then_some(())?;
        let mut group = Group { along: &self.along, width, preconditions: BTreeSet::new() };
        match self.direction {
            Direction::Threads => limits.into_iter().try_for_each(|limit| group.require(limit.clone(), width))?,
            Direction::Turns => group.require(cut.body.fixed_turns(index)?, width)?,
        }
        for &access in &self.contiguous {
            (access.is(Opcode::Store) || self.early_loads.contains(&access)).then_some(())?;
            let address = address(index, access);
            // No guard can see where a struct that is passed by value lies.
            let base = base_of(&address).filter(|&base| !index.tree.is_in_struct(base))?;
            let buffer = index.tree.input(base).filter(|&input| index.expressions.is_fixed(input))?;
            group.preconditions.insert(Precondition::Aligned(buffer));
            group.align(index, address - Atom::Opaque(base).into())?;
        }
        Some((width, group.preconditions))
    }
}

/// Some neighbours, of which the first has a number that is a multiple of theirs.
struct Group<'a, 'm> {
    along: &'a Atom<'m>,
    width: u64,
    preconditions: BTreeSet<Precondition>,
}

impl<'m> Group<'_, 'm> {
    /// Sees to it that the group's values of a form fill one aligned span. So do those of each index that is widened on
    /// the way, which therefore cannot wrap round in the middle of the group.
    fn align(&mut self, index: &Index<'_, 'm>, form: Form<'m>) -> Option<()> {
        let (stride, assumptions) = index.stride(&form, self.along)?;
        let stride = stride.as_constant().filter(|&stride| stride > 0 && stride.count_ones() == 1)?;
        let span = self.width.checked_mul(stride.cast_unsigned())?;
        for (coefficient, atoms) in form.without(|atom| atom == self.along || is_far_wrap(atom)).terms() {
            let fixed = atoms.iter().filter(|atom| matches!(atom, Atom::Fixed(_)));
            let factor = fixed.fold(Form::from(coefficient as i64), |all, atom| all * atom.clone().into());
            let is_multiple = coefficient % i128::from(span) == 0;
            is_multiple.then_some(()).or_else(|| self.require(formula(&factor)?, span))?;
        }
        assumptions.into_iter().try_for_each(|assumption| match assumption {
            Assumption::NoWrap(cast, at) if is_far_wrap(&Atom::Wrap(cast, at)) => {
                self.align(index, index.form(cast.operand(at), cast))
            }
            _ => None,
        })
    }

    /// Requires a number to be a multiple of a power of two. It fails if that is known to be false.
    fn require(&mut self, number: Expression, factor: u64) -> Option<()> {
        let holds = (number & Expression::constant(factor - 1)).is_at_most(0.into());
        let truth = holds.as_constant();
        self.preconditions.extend(truth.is_none().then_some(Precondition::Holds(holds)));
        (truth != Some(0)).then_some(())
    }
}

fn formula(form: &Form<'_>) -> Option<Expression> {
    form.as_constant().map(Expression::from).or_else(|| form.to_expression(|_| None))
}

fn address<'m>(index: &Index<'_, 'm>, access: Instruction<'m>) -> Form<'m> {
    index.form(access.address().expect("it is a load or a store"), access)
}

fn size(index: &Index<'_, '_>, access: Instruction<'_>) -> u64 {
    index.tree.module.store_size(access.accessed_type().expect("it is a load or a store"))
}

//! Where each item's loads and stores go, exactly enough to tell which are a constant distance apart.
//!
//! An index may wrap round before it is widened. What that adds to an address is a factor of its own, which is the same
//! for two indices if they are equal, or if they lie in one aligned group of numbers and so wrap together.

use std::collections::{BTreeMap, BTreeSet};

use super::body::Body;
use super::items::Item;
use super::turns::TURNS;
use super::variation::Variation;
use crate::analysis::index::{Atom, Expression, Operation, Range};
use crate::llvm::{Block, Instruction, Opcode, Value};
use crate::passes::mapping::Side;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// What can be added to the coordinate of any thread that is launched, within 31 bits.
const ROOM_PAST_COORDINATE: i128 = ((1 << 31) - Side::LIMIT as i128) / 2;

/// A polynomial: the coefficient of each product of factors, which are given by their numbers, in order.
type Sum = BTreeMap<Vec<usize>, i128>;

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

#[derive(PartialEq)]
enum Factor<'m> {
    /// An atom as an item sees it. A coordinate is the first item's.
    Atom(Atom<'m>, Item),
    /// What is added when a number of some bits is widened, as signed or not, and shifted down by some bits.
    Wrap { number: Sum, bits: u32, is_signed: bool, shift: u32 },
}

/// Finds addresses. They hold where the item runs the access, and the preconditions hold.
pub(super) struct Addresses<'a, 'm> {
    body: &'a Body<'a, 'm>,
    variation: &'a Variation<'m>,
    preconditions: &'a BTreeSet<Precondition>,
    /// Each with how many of its low bits are zero.
    factors: Vec<(Factor<'m>, u32)>,
}

impl<'a, 'm> Addresses<'a, 'm> {
    pub fn new(
        body: &'a Body<'a, 'm>,
        variation: &'a Variation<'m>,
        preconditions: &'a BTreeSet<Precondition>,
    ) -> Self {
        Self { body, variation, preconditions, factors: Vec::new() }
    }

    /// The address, if this is a plain load or store.
    pub fn of(&mut self, access: Instruction<'m>, item: Item) -> Option<Address> {
        let mut base = self.sum(access.address().filter(|_| !access.is_ordered())?, access, item);
        let alignment = 1 << self.zeros(&base).min(ALIGNMENT.ilog2());
        Some(Address { offset: base.remove(&Vec::new()).unwrap_or(0), base, alignment })
    }

    /// Whether the accesses of the neighbours along some dimension can become one.
    pub fn is_wide(&mut self, access: Instruction<'m>) -> bool {
        let (Some(ty), variation) = (access.accessed_type(), self.variation) else { return false };
        let (size, items) = (self.body.logical.tree.module.store_size(ty), &variation.items);
        items.0.iter().enumerate().any(|(dimension, own)| {
            let width = ALIGNMENT.min(size * u64::from(own.items));
            let mut starts = variation.copies(*access).into_iter().filter(|&item| items.place(item, dimension) == 0);
            width > size
                && starts.all(|item| {
                    let pair = self.of(access, item).zip(self.of(access, item + items.step(dimension)));
                    pair.is_some_and(|(first, second)| {
                        first.alignment >= width && second.distance_from(&first) == Some(size.cast_signed())
                    })
                })
        })
    }

    /// Whether a load walks along a row in the loop with this header, so that several turns' loads can become one.
    pub fn is_wide_in_loop(&mut self, load: Instruction<'m>, header: Block<'m>) -> bool {
        let size = self.body.logical.tree.module.store_size(load.ty());
        let width = ALIGNMENT.min(size * u64::from(TURNS));
        self.variation.copies(*load).into_iter().all(|item| {
            let mut first = self.sum(load.operand(0), load, item);
            let step = self.factor(&Atom::Counter(header), item).and_then(|(counter, _)| first.remove(&vec![counter]));
            width > size && step == Some(size.into()) && self.zeros(&first) >= width.ilog2()
        })
    }

    fn sum(&mut self, value: Value<'m>, user: Instruction<'m>, item: Item) -> Sum {
        let mut sum = Sum::new();
        for (coefficient, atoms) in self.body.logical.index().form(value, user).terms() {
            let mut terms = vec![(Vec::new(), coefficient)];
            for atom in atoms {
                let Some((factor, offset)) = self.factor(atom, item) else {
                    terms.clear();
                    break;
                };
                let moved = Vec::from_iter(terms.iter().map(|(own, times)| (own.clone(), times.wrapping_mul(offset))));
                terms.iter_mut().for_each(|(own, _)| own.insert(own.partition_point(|&less| less < factor), factor));
                terms.extend(moved.into_iter().filter(|_| offset != 0));
            }
            for (factors, coefficient) in terms {
                let total = sum.entry(factors).or_default();
                *total = total.wrapping_add(coefficient);
            }
        }
        sum.retain(|_, coefficient| *coefficient != 0);
        sum
    }

    /// An atom as a factor plus a constant, unless it is zero.
    fn factor(&mut self, atom: &Atom<'m>, item: Item) -> Option<(usize, i128)> {
        let (items, mut offset) = (&self.variation.items, 0);
        let own = |value| Factor::Atom(atom.clone(), self.variation.owner(value, item));
        let shared = Factor::Atom(atom.clone(), 0);
        let (factor, zeros) = match *atom {
            Atom::Logical(axis) if let Some(dimension) = items.dimension_of(axis) => {
                let own = items.0[dimension];
                offset = items.offset(item, dimension).into();
                (shared, if own.between_items() == 1 { own.items.trailing_zeros() } else { 0 })
            }
            Atom::Wrap(cast, operand) => match Range::widened_by(cast, operand) {
                Some(range) if cast.is(Opcode::Offset) && range.bits == 64 => return None,
                Some(range) => self.wrap(cast, operand, range, item)?,
                None => (own(*cast), 0),
            },
            Atom::Opaque(value) => (own(value), self.zeros_of_value(value)),
            Atom::Exit(value) => (own(value), 0),
            Atom::Fixed(ref fixed) => (shared, self.zeros_of_fixed(fixed)),
            _ => (shared, 0),
        };
        let number = self.factors.iter().position(|(known, _)| *known == factor).unwrap_or(self.factors.len());
        self.factors.extend((number == self.factors.len()).then_some((factor, zeros)));
        Some((number, offset))
    }

    fn wrap(&mut self, cast: Instruction<'m>, operand: usize, range: Range, item: Item) -> Option<(Factor<'m>, u32)> {
        let Range { bits, is_signed } = range;
        let is_shift = cast.is(Opcode::AShr) || cast.is(Opcode::LShr);
        let shift = is_shift.then(|| cast.operand(1).as_unsigned()).flatten().unwrap_or(0) as u32;
        let mut number = self.sum(cast.operand(operand), cast, item);
        let constant = number.remove(&Vec::new()).unwrap_or(0);
        let group = self.zeros(&number).min(bits - 1).min(64);
        let start = constant >> group << group;
        if self.is_coordinate(&number) && (0..=ROOM_PAST_COORDINATE).contains(&start) && bits >= 32 && shift == 0 {
            return None;
        }
        number.insert(Vec::new(), start);
        Some((Factor::Wrap { number, bits, is_signed, shift }, bits.saturating_sub(shift)))
    }

    fn is_coordinate(&self, sum: &Sum) -> bool {
        let is_logical = |factors: &[usize]| matches!(factors, &[only] if matches!(self.factors[only].0, Factor::Atom(Atom::Logical(_), _)));
        sum.len() == 1 && sum.iter().all(|(factors, &coefficient)| coefficient == 1 && is_logical(factors))
    }

    fn zeros(&self, sum: &Sum) -> u32 {
        let of_factors = |factors: &[usize]| factors.iter().map(|&factor| self.factors[factor].1).sum::<u32>();
        sum.iter().map(|(factors, coefficient)| coefficient.trailing_zeros() + of_factors(factors)).min().unwrap_or(64)
    }

    fn zeros_of_value(&self, value: Value<'m>) -> u32 {
        match self.body.input(value).is_some_and(|buffer| self.preconditions.contains(&Precondition::Aligned(buffer))) {
            true => ALIGNMENT.ilog2(),
            false => self.body.logical.tree.module.low_zero_bits(value),
        }
    }

    fn zeros_of_fixed(&self, fixed: &Expression) -> u32 {
        let of = |operand: usize| self.zeros_of_fixed(&fixed.operands[operand]);
        let promised = |input, precondition: &Precondition| match *precondition {
            Precondition::Multiple(own, factor) if own == input => Some(factor.trailing_zeros()),
            _ => None,
        };
        let zeros = match fixed.operation {
            Operation::Constant(number) => number.trailing_zeros(),
            Operation::Input(input) => {
                self.preconditions.iter().filter_map(|own| promised(input, own)).max().unwrap_or(0)
            }
            Operation::Binary(Opcode::Add | Opcode::Sub) | Operation::Extremum(_) => of(0).min(of(1)),
            Operation::Binary(Opcode::Mul) => of(0) + of(1),
            Operation::Binary(Opcode::And) => of(0).max(of(1)),
            Operation::Binary(Opcode::Shl) => match fixed.operands[1].operation {
                Operation::Constant(by @ 0..64) => of(0) + by as u32,
                _ => 0,
            },
            Operation::Resize { .. } => of(0),
            _ => 0,
        };
        zeros.min(fixed.bits)
    }
}

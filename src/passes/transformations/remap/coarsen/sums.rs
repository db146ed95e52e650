//! Each item's integers and addresses as exact polynomials, in terms of the first item's coordinates.
//!
//! An index may wrap round before it is widened. What that adds is a factor of its own, which is the same for two
//! indices if they are equal, or if they lie in one aligned group of numbers and so wrap together.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::body::Body;
use super::items::Item;
use super::variation::Variation;
use crate::analysis::index::{Atom, Expression, Operation, Range};
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::mapping::Side;
use crate::passes::variant::{ALIGNMENT, Precondition};

/// What can be added to the coordinate of any thread that is launched, within 31 bits.
const ROOM_PAST_COORDINATE: i128 = ((1 << 31) - Side::LIMIT as i128) / 2;
/// How many phis in a row are looked through.
const MAX_PHIS: usize = 3;

/// The coefficient of each product of factors, which are given by their numbers, in order.
pub(super) type Sum = BTreeMap<Vec<usize>, i128>;

#[derive(PartialEq)]
enum Factor<'m> {
    /// An atom as an item sees it.
    Atom(Atom<'m>, Item),
    /// What is added when a number of some bits is widened, as signed or not, and shifted down by some bits.
    Wrap { number: Sum, bits: u32, is_signed: bool, shift: u32 },
}

/// Finds sums. They hold for an item whose value is not poison, where the preconditions hold.
pub(super) struct Sums<'a, 'm> {
    pub body: &'a Body<'a, 'm>,
    pub variation: &'a Variation<'m>,
    preconditions: &'a BTreeSet<Precondition>,
    /// Each with how many of its low bits are zero.
    factors: Vec<(Factor<'m>, u32)>,
    /// How many phis are being looked through.
    phis: usize,
    /// What each operand's wrap adds, by item and number of phis. Without it, each wrap in a chain doubles the work.
    wraps: HashMap<(Instruction<'m>, usize, Item, usize), Sum>,
}

impl<'a, 'm> Sums<'a, 'm> {
    pub fn new(
        body: &'a Body<'a, 'm>,
        variation: &'a Variation<'m>,
        preconditions: &'a BTreeSet<Precondition>,
    ) -> Self {
        Self { body, variation, preconditions, factors: Vec::new(), phis: 0, wraps: HashMap::new() }
    }

    /// An item's value, as one of its users sees it.
    pub fn of(&mut self, value: Value<'m>, user: Instruction<'m>, item: Item) -> Sum {
        let mut terms = Vec::new();
        for (coefficient, atoms) in self.body.logical.index().form(value, user).terms() {
            let start = Sum::from([(Vec::new(), coefficient)]);
            terms.extend(atoms.iter().fold(start, |all, atom| product(&all, &self.of_atom(atom, item))));
        }
        total(terms)
    }

    pub fn of_atom(&mut self, atom: &Atom<'m>, item: Item) -> Sum {
        let (items, variation) = (&self.variation.items, self.variation);
        let own = |value| Factor::Atom(atom.clone(), variation.owner(value, item));
        let common = Factor::Atom(atom.clone(), 0);
        match *atom {
            Atom::Logical(axis) if let Some(dimension) = items.dimension_of(axis) => {
                let along = items.0[dimension];
                let first =
                    self.factor(common, if along.between_items() == 1 { along.items.trailing_zeros() } else { 0 });
                total(first.into_iter().chain([(Vec::new(), items.offset(item, dimension).into())]))
            }
            Atom::Wrap(cast, operand) => match Range::widened_by(cast, operand) {
                Some(range) => {
                    let key = (cast, operand, item, self.phis);
                    let sum = self.wraps.remove(&key).unwrap_or_else(|| self.of_wrap(cast, operand, range, item));
                    self.wraps.entry(key).or_insert(sum).clone()
                }
                None => self.factor(own(*cast), 0),
            },
            Atom::Opaque(value) => {
                self.of_join(value, item).unwrap_or_else(|| self.factor(own(value), self.zeros_of_value(value)))
            }
            Atom::Exit(value) => self.factor(own(value), 0),
            Atom::Fixed(ref fixed) => self.factor(common, self.zeros_of_fixed(fixed)),
            _ => self.factor(common, 0),
        }
    }

    /// How many of a sum's lowest bits are zero.
    pub fn zeros(&self, sum: &Sum) -> u32 {
        let of_factors = |factors: &[usize]| factors.iter().map(|&factor| self.factors[factor].1).sum::<u32>();
        sum.iter().map(|(factors, coefficient)| coefficient.trailing_zeros() + of_factors(factors)).min().unwrap_or(64)
    }

    /// A phi that gets the same by every edge, as where LLVM has merged two branches' stores.
    fn of_join(&mut self, value: Value<'m>, item: Item) -> Option<Sum> {
        let (phi, loops) = (value.as_instruction().filter(|phi| phi.is(Opcode::Phi))?, self.body.loops());
        let is_local = |(_, from): &(_, _)| loops.around(*from) == loops.around(phi.block());
        if self.phis == MAX_PHIS || !phi.incoming().iter().all(is_local) {
            return None;
        }
        self.phis += 1;
        let sums = BTreeSet::from_iter(phi.operands().map(|incoming| self.of(incoming, phi, item)));
        self.phis -= 1;
        sums.first().filter(|_| sums.len() == 1).cloned()
    }

    fn of_wrap(&mut self, cast: Instruction<'m>, operand: usize, range: Range, item: Item) -> Sum {
        let Range { bits, is_signed } = range;
        let is_shift = cast.is(Opcode::AShr) || cast.is(Opcode::LShr);
        let shift = is_shift.then(|| cast.operand(1).as_unsigned()).flatten().unwrap_or(0) as u32;
        let mut number = self.of(cast.operand(operand), cast, item);
        let constant = number.remove(&Vec::new()).unwrap_or(0);
        let group = self.zeros(&number).min(bits - 1).min(64);
        let start = constant >> group << group;
        let is_small = bits >= 32 && self.is_coordinate(&number) && (0..=ROOM_PAST_COORDINATE).contains(&start);
        if shift == 0 && (is_small || (cast.is(Opcode::Offset) && bits == 64)) {
            return Sum::new();
        }
        number.insert(Vec::new(), start);
        self.factor(Factor::Wrap { number, bits, is_signed, shift }, bits.saturating_sub(shift))
    }

    fn is_coordinate(&self, sum: &Sum) -> bool {
        let is_logical = |&factor: &usize| matches!(self.factors[factor].0, Factor::Atom(Atom::Logical(_), _));
        let is_bare = |(factors, &times): (&Vec<_>, _)| times == 1 && factors.len() == 1 && is_logical(&factors[0]);
        sum.len() == 1 && sum.iter().all(is_bare)
    }

    fn factor(&mut self, factor: Factor<'m>, zeros: u32) -> Sum {
        let number = self.factors.iter().position(|(known, _)| *known == factor).unwrap_or(self.factors.len());
        self.factors.extend((number == self.factors.len()).then_some((factor, zeros)));
        [(vec![number], 1)].into()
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

fn total(terms: impl IntoIterator<Item = (Vec<usize>, i128)>) -> Sum {
    let mut sum = Sum::new();
    for (factors, coefficient) in terms {
        let own = sum.entry(factors).or_default();
        *own = own.wrapping_add(coefficient);
    }
    sum.retain(|_, coefficient| *coefficient != 0);
    sum
}

fn product(left: &Sum, right: &Sum) -> Sum {
    total(left.iter().flat_map(|left| right.iter().map(move |right| (left, right))).map(|(left, right)| {
        let mut factors = [&left.0[..], right.0].concat();
        factors.sort_unstable();
        (factors, left.1.wrapping_mul(*right.1))
    }))
}

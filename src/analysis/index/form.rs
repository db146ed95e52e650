//! Polynomials, and the instructions whose results are polynomials in their operands.

use std::ops::{Add, Mul, Sub};

use super::{Expression, Operation};
use crate::calls::Axis;
use crate::llvm::{Block, Instruction, Opcode, Value};

/// How many terms a form may have, and how many factors each of those.
const MAX_TERMS: usize = 32;
const MAX_DEGREE: usize = 6;

/// A factor of one of a [`Form`]'s terms. Numbers are read as signed.
#[derive(Clone, PartialEq, Debug)]
pub enum Atom<'m> {
    /// `threadIdx`, or the iteration of the loop that a CPU's OpenMP threads share.
    ThreadIndex(Axis),
    /// `blockIdx`, or the iteration of the loop that its teams share.
    BlockIndex(Axis),
    /// A logical coordinate of a kernel that is being remapped.
    Logical(Axis),
    /// How many times the loop with this header has gone round.
    Counter(Block<'m>),
    /// A number that is fixed for the launch, in 64 bits.
    Fixed(Expression),
    /// A value that is no polynomial, such as a buffer's address, a load or a quotient.
    Opaque(Value<'m>),
    /// What an instruction adds if this operand of it has wrapped round or is poison. Otherwise it is 0.
    Wrap(Instruction<'m>, usize),
    /// Marks a value that is used after its loop, which each thread may have left at another iteration.
    Exit(Value<'m>),
}

impl Atom<'_> {
    /// Whether this is an [`Atom::Wrap`].
    pub fn is_wrap(&self) -> bool {
        matches!(self, Self::Wrap(..))
    }
}

/// A sum of products, each with its coefficient. A value is equal to its form in all the bits that it has.
#[derive(Clone, Default, Debug)]
pub struct Form<'m>(pub(super) Vec<(i128, Vec<Atom<'m>>)>);

impl<'m> Form<'m> {
    /// The form of an instruction's result, given those of its operands. Addresses count in bytes.
    pub(super) fn of(instruction: Instruction<'m>, operand: impl Fn(usize) -> Self) -> Option<Self> {
        let constant = || instruction.operand(1).as_signed();
        let power = || constant().filter(|by| (0..63).contains(by)).map(|by| 1i64 << by);
        let wrap = |index| Self::from(Atom::Wrap(instruction, index));
        let form = match instruction.opcode()? {
            _ if instruction.is_addition() => operand(0) + operand(1),
            Opcode::Sub => operand(0) - operand(1),
            Opcode::Xor if constant() == Some(-1) => Self::from(-1) - operand(0),
            Opcode::Mul => operand(0) * operand(1),
            Opcode::Shl => Self::from(power()?) * operand(0),
            Opcode::Trunc => operand(0),
            Opcode::AShr | Opcode::LShr => power().and_then(|power| operand(0).divided(power.into()))? + wrap(0),
            Opcode::Freeze if !instruction.ty().is_pointer() => operand(0) + wrap(0),
            Opcode::Offset => (1..instruction.operand_count()).try_fold(operand(0), |sum, index| {
                // A struct's member has no scale.
                let (scale, count) = (instruction.index_scale(index)?, operand(index));
                let is_wide = instruction.operand(index).ty().integer_bits() >= Some(32);
                let is_exact = count.as_constant().is_some() || (is_wide && count.is_coordinate());
                let count = if is_exact { count } else { count + wrap(index) };
                (scale != 0 || count.0.is_empty()).then(|| sum + count * scale.into())
            })?,
            _ => match (Range::widened_by(instruction, 0)?, operand(0)) {
                (Range { bits: 32.., .. } | Range { bits: 31, is_signed: false }, coordinate)
                    if coordinate.is_coordinate() =>
                {
                    coordinate
                }
                (_, number) => number + wrap(0),
            },
        };
        let is_modest = |(number, atoms): &(i128, Vec<_>)| i64::try_from(*number).is_ok() && atoms.len() <= MAX_DEGREE;
        (form.0.len() <= MAX_TERMS && form.0.iter().all(is_modest)).then_some(form)
    }

    /// The factors of every term.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom<'m>> {
        self.0.iter().flat_map(|(_, atoms)| atoms)
    }

    /// Each term's coefficient and factors.
    pub fn terms(&self) -> impl Iterator<Item = (i128, &[Atom<'m>])> {
        self.0.iter().map(|(number, atoms)| (*number, &atoms[..]))
    }

    /// The number, if there is no atom.
    pub fn as_constant(&self) -> Option<i64> {
        self.atoms().next().is_none().then(|| self.0.first().map_or(0, |term| term.0).try_into().ok())?
    }

    /// The same formula in 64 bits, if `other` gives one for each atom that is not fixed.
    pub fn to_expression(&self, other: impl Fn(&Atom<'m>) -> Option<Expression>) -> Option<Expression> {
        let binary = |opcode, left, right| Some(Expression::new(64, Operation::Binary(opcode), [left, right]));
        self.0.iter().try_fold(Expression::constant(0), |sum, (number, atoms)| {
            let product = atoms.iter().try_fold(Expression::constant(*number as u64), |product, atom| match atom {
                Atom::Fixed(fixed) => binary(Opcode::Mul, product, fixed.clone()),
                _ => binary(Opcode::Mul, product, other(atom)?.resized(64)),
            });
            binary(Opcode::Add, sum, product?)
        })
    }

    /// What is left if some atoms are 0.
    pub fn without(mut self, is_zero: impl Fn(&Atom<'m>) -> bool) -> Self {
        self.0.retain(|(_, atoms)| !atoms.iter().any(&is_zero));
        self
    }

    /// This with another form in the place of each atom that `replace` gives one for.
    pub fn substituted(&self, replace: impl Fn(&Atom<'m>) -> Option<Self>) -> Self {
        let factor = |atom: &Atom<'m>| replace(atom).unwrap_or_else(|| atom.clone().into());
        let term = |(number, atoms): &(i128, Vec<_>)| {
            atoms.iter().map(factor).fold(Self(vec![(*number, Vec::new())]), Mul::mul)
        };
        self.0.iter().map(term).fold(Self::default(), Add::add)
    }

    /// Whether this is a bare logical coordinate, which fits in 31 bits.
    fn is_coordinate(&self) -> bool {
        matches!(&self.0[..], [(1, atoms)] if matches!(atoms[..], [Atom::Logical(_)]))
    }

    /// The factor of an atom, and the terms that do not have it.
    pub fn split(&self, atom: &Atom<'m>) -> (Self, Self) {
        let factor = |(number, atoms): &(i128, Vec<Atom<'m>>)| {
            let position = atoms.iter().position(|own| own == atom)?;
            Some((*number, [&atoms[..position], &atoms[position + 1..]].concat()))
        };
        (Self(self.0.iter().filter_map(factor).collect()), self.clone().without(|own| own == atom))
    }

    fn divided(self, divisor: i128) -> Option<Self> {
        let divide = |(number, atoms)| (number % divisor == 0).then_some((number / divisor, atoms));
        self.0.into_iter().map(divide).collect::<Option<_>>().map(Self)
    }

    fn plus_term(mut self, (number, atoms): (i128, Vec<Atom<'m>>)) -> Self {
        let power = |all: &[Atom<'m>], atom| all.iter().filter(|&found| found == atom).count();
        let is_like = |own: &[Atom<'m>]| {
            own.len() == atoms.len() && atoms.iter().all(|one| power(own, one) == power(&atoms, one))
        };
        match self.0.iter().position(|(_, own)| is_like(own)) {
            Some(like) => self.0[like].0 = self.0[like].0.saturating_add(number),
            None => self.0.push((number, atoms)),
        }
        self.0.retain(|term| term.0 != 0);
        self
    }
}

impl From<i64> for Form<'_> {
    fn from(number: i64) -> Self {
        Self::default().plus_term((number.into(), Vec::new()))
    }
}

impl<'m> From<Atom<'m>> for Form<'m> {
    fn from(atom: Atom<'m>) -> Self {
        Self(vec![(1, vec![atom])])
    }
}

impl Add for Form<'_> {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        other.0.into_iter().fold(self, Self::plus_term)
    }
}

impl Sub for Form<'_> {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        self + other * Self::from(-1)
    }
}

impl Mul for Form<'_> {
    type Output = Self;
    fn mul(self, other: Self) -> Self {
        let pairs = self.0.iter().flat_map(|left| other.0.iter().map(move |right| (left, right)));
        let products = pairs.map(|(left, right)| (left.0.saturating_mul(right.0), [&left.1[..], &right.1].concat()));
        products.fold(Self::default(), Self::plus_term)
    }
}

impl PartialEq for Form<'_> {
    fn eq(&self, other: &Self) -> bool {
        (self.clone() - other.clone()).0.is_empty()
    }
}

/// The range that a number moves in without wrapping round.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Range {
    pub bits: u32,
    pub is_signed: bool,
}

impl Range {
    /// The range of an operand, if the instruction adds high bits to it and so would show a wrap.
    pub fn widened_by(instruction: Instruction<'_>, operand: usize) -> Option<Self> {
        let bits = instruction.operands().nth(operand)?.ty().integer_bits()?;
        match instruction.opcode()? {
            Opcode::SExt | Opcode::AShr | Opcode::Offset => Some(Self { bits, is_signed: true }),
            Opcode::ZExt | Opcode::LShr => Some(Self { bits, is_signed: false }),
            Opcode::And => {
                let mask =
                    instruction.operand(1).as_unsigned().filter(|mask| mask.wrapping_add(1).is_power_of_two())?;
                Some(Self { bits: mask.count_ones(), is_signed: false }).filter(|range| range.bits >= 31)
            }
            _ => None,
        }
    }
}

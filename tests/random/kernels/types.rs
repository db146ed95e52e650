//! The types of numbers, and the ranges of integers.

use std::fmt;

use crate::source::Random;

/// A type and its width in bits. It prints as the name that `include/common.h` gives it.
#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Signed(u32),
    Unsigned(u32),
    Float(u32),
}

pub const INT: Type = Type::Signed(32);

impl Type {
    pub fn any(random: &mut Random) -> Self {
        if random.one_in(2) { Self::float(random) } else { Self::integer(random) }
    }

    pub fn float(random: &mut Random) -> Self {
        Self::Float(random.pick(&[32, 32, 64]))
    }

    pub fn integer(random: &mut Random) -> Self {
        random.pick(&[Self::Signed, Self::Unsigned])(random.pick(&[8, 16, 32, 32, 64, 64]))
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float(_))
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Signed(_))
    }

    pub fn bits(self) -> u32 {
        let (Self::Signed(bits) | Self::Unsigned(bits) | Self::Float(bits)) = self;
        bits
    }

    /// All the values of an integer type. That of a floating-point type means nothing.
    pub fn range(self) -> Range {
        match self {
            Self::Signed(bits) => Range(-1 << (bits - 1), (1 << (bits - 1)) - 1),
            Self::Unsigned(bits) | Self::Float(bits) => Range(0, (1 << bits) - 1),
        }
    }

    /// The type in which C does arithmetic on these two.
    pub fn common(self, other: Self) -> Self {
        let rank = |ty: &Self| (ty.is_float(), ty.bits(), !ty.is_signed());
        [INT, self, other].into_iter().max_by_key(rank).unwrap_or(INT)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Signed(bits) => write!(out, "i{bits}"),
            Self::Unsigned(bits) => write!(out, "u{bits}"),
            Self::Float(bits) => write!(out, "f{bits}"),
        }
    }
}

/// The integers from the first to the second, both included.
#[derive(Clone, Copy)]
pub struct Range(pub i128, pub i128);

impl Range {
    /// The least range that has all of these.
    pub fn around<const N: usize>(values: [i128; N]) -> Self {
        values.into_iter().fold(Self(i128::MAX, i128::MIN), |all, value| Self(all.0.min(value), all.1.max(value)))
    }

    pub fn has(self, value: i128) -> bool {
        (self.0..=self.1).contains(&value)
    }

    pub fn is_within(self, other: Self) -> bool {
        other.has(self.0) && other.has(self.1)
    }

    pub fn magnitude(self) -> i128 {
        self.0.abs().max(self.1.abs())
    }

    /// One of the values. Those of a wide range are mostly small, at an end, or next to a power of two.
    pub fn sample(self, random: &mut Random) -> i128 {
        let sign = if self.1 < 0 || (self.0 < 0 && random.one_in(4)) { -1 } else { 1 };
        let value = match random.below(8) {
            0 => random.pick(&[self.0, self.0 + 1, self.1]),
            _ if self.1 - self.0 < 1000 => random.between(self.0, self.1),
            1 => random.between(self.0, self.1),
            2 | 3 => sign * ((1 << random.between(1, self.magnitude().ilog2().into())) + random.between(-2, 2)),
            _ => sign * random.between(0, 40),
        };
        value.clamp(self.0, self.1)
    }
}

//! The numbers of a sketch, as sums.

use std::collections::BTreeMap;
use std::ops::{Add, Mul, Sub};

/// A constant plus multiples of some steps' results. Sums stay in this form, so that what cancels costs no step.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Number {
    pub terms: BTreeMap<usize, i64>,
    pub constant: i64,
}

impl Number {
    pub fn of_step(step: usize) -> Self {
        Self { terms: [(step, 1)].into(), constant: 0 }
    }

    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }
}

impl From<i64> for Number {
    fn from(constant: i64) -> Self {
        Self { terms: BTreeMap::new(), constant }
    }
}

impl<T: Into<Self>> Add<T> for Number {
    type Output = Self;

    fn add(mut self, other: T) -> Self {
        let other = other.into();
        for (step, times) in other.terms {
            self.terms.entry(step).and_modify(|own| *own = own.wrapping_add(times)).or_insert(times);
        }
        self.terms.retain(|_, times| *times != 0);
        Self { constant: self.constant.wrapping_add(other.constant), ..self }
    }
}

impl<T: Into<Self>> Sub<T> for Number {
    type Output = Self;

    fn sub(self, other: T) -> Self {
        self + other.into() * -1
    }
}

impl Mul<i64> for Number {
    type Output = Self;

    fn mul(mut self, factor: i64) -> Self {
        self.terms.values_mut().for_each(|times| *times = times.wrapping_mul(factor));
        self.terms.retain(|_, times| *times != 0);
        Self { constant: self.constant.wrapping_mul(factor), ..self }
    }
}

//! What a kernel does with the data that it is given, in the terms that the run-time support takes.

/// What a kernel may write by way of one of its pointers.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Written(pub(super) u64);

impl Written {
    /// The pointer's target, and whatever that points to.
    pub const ANYTHING: Self = Self(u64::MAX);
    /// Whatever the pointer's target points to, but not the target.
    pub const POINTEES: Self = Self(!1);

    /// What the pointers in these bytes of the target point to.
    pub fn pointees_at(offset: i64, size: u64) -> Self {
        let Ok(start) = u64::try_from(offset) else { return Self::POINTEES };
        Self((start / 8..(start + size).div_ceil(8).min(63)).map(|word| 2 << word).sum())
    }

    /// What either may write.
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A number of elements.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Count {
    /// This many.
    Constant(u64),
    /// As many as the low 32 bits of this parameter say, as a signed number.
    LowHalfOf(usize),
}

/// The start of a buffer, which a kernel is certain to write and never reads.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Filled {
    /// How many bytes an element has.
    pub element_size: u64,
    /// How many elements there are.
    pub count: Count,
}

/// What a kernel does with one parameter.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// What it may write.
    pub written: Written,
    /// What it is certain to.
    pub filled: Option<Filled>,
}

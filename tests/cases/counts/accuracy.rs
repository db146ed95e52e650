//! How well the formula gives the H100's times for the shapes.

use std::fmt;

use super::Version;
use super::summary::{fastest, geometric_mean};

/// Measured times that are closer than this factor count as equal.
const TIE: f64 = 1.05;

pub struct Accuracy {
    /// The geometric mean of the factors by which it is out.
    pub mean_error: f64,
    worst_error: f64,
    /// Pairs of one shape's versions.
    pub unequal_pairs: usize,
    pub ranked_pairs: usize,
    shapes: usize,
    /// Those in which no version beats the one that the formula prefers.
    shapes_solved: usize,
}

impl Accuracy {
    pub fn of(shapes: &[&[Version]]) -> Self {
        let measured = |version: &Version| version.measured.unwrap_or(f64::NAN);
        let modelled = |version: &Version| version.launch.microseconds;
        let is_slower = |slow: &Version, fast: &Version| measured(slow) > TIE * measured(fast);

        let ratios = shapes.iter().copied().flatten().map(|version| modelled(version) / measured(version));
        let errors = Vec::from_iter(ratios.map(|ratio| ratio.max(1.0 / ratio)));
        let pairs = shapes.iter().flat_map(|shape| shape.iter().flat_map(|a| shape.iter().map(move |b| (a, b))));
        let unequal = Vec::from_iter(pairs.filter(|(slow, fast)| is_slower(slow, fast)));
        let is_solved = |shape: &[Version]| !shape.iter().any(|other| is_slower(fastest(shape), other));
        Self {
            mean_error: geometric_mean(errors.iter().copied()),
            worst_error: errors.into_iter().fold(1.0, f64::max),
            unequal_pairs: unequal.len(),
            ranked_pairs: unequal.iter().filter(|(slow, fast)| modelled(slow) > modelled(fast)).count(),
            shapes: shapes.len(),
            shapes_solved: shapes.iter().filter(|shape| is_solved(shape)).count(),
        }
    }
}

impl fmt::Display for Accuracy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { mean_error, worst_error, unequal_pairs, ranked_pairs, shapes, shapes_solved } = self;
        writeln!(
            out,
            "Against the H100, the formula is out by a factor of {mean_error:.2}, and {worst_error:.2} at worst."
        )?;
        write!(out, "It ranks {ranked_pairs} of {unequal_pairs} unequal pairs rightly, ")?;
        write!(out, "and finds the fastest version of {shapes_solved} of {shapes} shapes.")
    }
}

//! Builds seeded random programs with stock clang and through hetlink, and compares what they print.
//!
//! Each [`suite`] is a test. With the default seed it also checks the [`coverage`] of the passes.
//! `HETLINK_SEEDS=2-50 cargo test --test random` runs those seeds instead.

#[path = "../cases"]
#[allow(dead_code, reason = "this target builds and runs programs as the cases do, but has its own checks")]
mod cases {
    pub mod build;
    pub mod case;
    pub mod directives;
    pub mod gpu;
    pub mod openmp;
    pub mod report;
}
mod compare;
mod coverage;
mod kernels;
mod source;
mod suite;
#[path = "../support/mod.rs"]
mod support;
mod transfers;

use std::env;
use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result};
use libtest_mimic::Arguments;

use crate::cases::{build, case, directives, gpu, openmp, report};
use crate::suite::Suite;

const DEFAULT_SEED: u64 = 1;

fn main() -> Result<ExitCode> {
    let trial =
        |seed, suite: Suite| case::trial(format!("{}:{seed}", suite.name()), move |folder| check(suite, seed, folder));
    let trials = seeds()?.flat_map(|seed| Suite::ALL.map(|suite| trial(seed, suite))).collect();
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn check(suite: Suite, seed: u64, folder: &Path) -> Result<()> {
    let evidence = compare::with_stock(suite, seed, folder)?;
    if seed == DEFAULT_SEED { coverage::check(suite, &evidence) } else { Ok(()) }
}

fn seeds() -> Result<RangeInclusive<u64>> {
    let Ok(seeds) = env::var("HETLINK_SEEDS") else { return Ok(DEFAULT_SEED..=DEFAULT_SEED) };
    let (first, last) = seeds.split_once('-').unwrap_or((&seeds, &seeds));
    let (first, last) =
        first.parse().ok().zip(last.parse().ok()).context("HETLINK_SEEDS must be like `7` or `2-50`")?;
    Ok(first..=last)
}

//! Builds seeded random programs with stock clang and through hetlink, and compares what they print.
//!
//! Each [`suite`] is a test, which takes seeds in turn until it has the [`coverage`] of the passes that it should.
//! `HETLINK_SEEDS=3-50 cargo test --test random` runs those seeds instead.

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

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result};
use libtest_mimic::{Arguments, Trial};

use crate::cases::{build, case, directives, gpu, openmp, report};
use crate::compare::Evidence;
use crate::suite::Suite;

/// Odd and even seeds are built differently, so a suite always runs two.
const FEWEST_SEEDS: u64 = 2;
const MOST_SEEDS: u64 = 8;

fn main() -> Result<ExitCode> {
    let trials = match env::var("HETLINK_SEEDS") {
        Ok(seeds) => parse(&seeds)?.flat_map(|seed| Suite::ALL.map(|suite| one_seed(suite, seed))).collect(),
        Err(_) => Suite::ALL.map(|suite| case::trial(suite.name().into(), move |folder| cover(suite, folder))).into(),
    };
    Ok(libtest_mimic::run(&Arguments::from_args(), trials).exit_code())
}

fn one_seed(suite: Suite, seed: u64) -> Trial {
    let name = format!("{}:{seed}", suite.name());
    case::trial(name, move |folder| compare::with_stock(suite, seed, folder, &mut Evidence::default()))
}

fn cover(suite: Suite, folder: &Path) -> Result<()> {
    let mut evidence = Evidence::default();
    for seed in 1..=MOST_SEEDS {
        let folder = folder.join(seed.to_string());
        fs::create_dir(&folder)?;
        compare::with_stock(suite, seed, &folder, &mut evidence).with_context(|| format!("with seed {seed}"))?;
        if seed >= FEWEST_SEEDS && coverage::check(suite, &evidence).is_ok() {
            break;
        }
    }
    coverage::check(suite, &evidence)
}

fn parse(seeds: &str) -> Result<RangeInclusive<u64>> {
    let (first, last) = seeds.split_once('-').unwrap_or((seeds, seeds));
    let (first, last) =
        first.parse().ok().zip(last.parse().ok()).context("HETLINK_SEEDS must be like `7` or `3-50`")?;
    Ok(first..=last)
}

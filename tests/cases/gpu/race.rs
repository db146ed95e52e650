//! Races a compiled program's kernel against the one variant that its launch is offered, on times that the test scripts.

use std::path::Path;
use std::{fs, slice};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::target::Target;
use super::{build, check_answer, on_mock};
use crate::build::Compiler;
use crate::case::Case;
use crate::support::Run;

pub const CASE: &str = "cuda/passes/race";
/// How many launches the case makes.
const LAUNCHES: usize = 1_000;
/// The most that trials may add to the time of a run that keeps its first choice.
const BUDGET: f64 = 0.03;

/// What befalls both variants alike.
#[derive(Clone, Copy, Debug)]
enum Conditions {
    Noise,
    SlowingDown,
    SpeedingUp,
    ColdStart,
}

impl Conditions {
    /// The nanoseconds of each launch, for a variant that takes `factor` times as long as the original.
    fn times(self, factor: f64) -> Vec<u64> {
        let mut state = factor.to_bits();
        let time = |launch: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let (noise, progress) = ((state >> 40) as f64 / f64::from(1 << 23) - 1.0, launch as f64 / LAUNCHES as f64);
            let scale = match self {
                Self::Noise => 1.0 + 0.25 * noise,
                Self::SlowingDown => 1.0 + 9.0 * progress,
                Self::SpeedingUp => 10.0 - 9.0 * progress,
                Self::ColdStart if launch == 0 => 100.0,
                Self::ColdStart => 1.0,
            };
            (1e6 * factor * scale * (1.0 + 0.02 * noise)) as u64
        };
        (0..LAUNCHES).map(time).collect()
    }
}

pub fn check(case: &Case, folder: &Path, target: Target) -> Result<()> {
    build(case, folder, target, Compiler::Hetlink)?;
    for conditions in [Conditions::Noise, Conditions::SlowingDown, Conditions::SpeedingUp, Conditions::ColdStart] {
        for (factor, winner) in [(0.6, 1), (1.5, 0)] {
            check_race(case, folder, &[conditions.times(1.0), conditions.times(factor)], winner)
                .with_context(|| format!("under {conditions:?}, with a variant that takes {factor} times as long"))?;
        }
    }
    Ok(())
}

/// `times` has the original's, and then the variant's.
fn check_race(case: &Case, folder: &Path, times: &[Vec<u64>; 2], winner: usize) -> Result<()> {
    let [original, variant] = times.each_ref().map(|times| Vec::from_iter(times.iter().map(u64::to_string)).join(","));
    let mut program = on_mock(folder);
    program.env("MOCK_GPU_TIMES", format!("_hetlink={variant} ={original}"));

    // The stats time every launch, so a run without them must be checked too.
    for stats in ["", "stats.json"] {
        let output = program.env("HETLINK_STATS", stats).finish()?;
        check_answer(case, slice::from_ref(&output))?;
        let log = String::from_utf8(output.stderr)?;
        let launches = log.lines().filter(|line| line.starts_with("Launching kernel "));
        let ran = Vec::from_iter(launches.map(|line| usize::from(line.contains("_hetlink"))));
        ensure!(ran.len() == LAUNCHES, "there were {} launches", ran.len());

        let wins = ran.iter().filter(|&&variant| variant == winner).count();
        ensure!(wins >= LAUNCHES * 8 / 10, "the faster variant ran only {wins} times");
        let spent: u64 = ran.iter().enumerate().map(|(launch, &variant)| times[variant][launch]).sum();
        let share = spent as f64 / times[ran[0]].iter().sum::<u64>() as f64;
        ensure!(share <= 1.0 + BUDGET, "racing took {share} times as long as keeping the first choice");

        if !stats.is_empty() {
            let kernel = &serde_json::from_slice::<Value>(&fs::read(folder.join(stats))?)?["kernels"][0];
            let number = kernel["winner"].as_u64().context("the stats have no winner")? as usize;
            let counts = &kernel["variants"][number];
            let is_counted = kernel["launches"] == LAUNCHES && counts["launches"] == wins && counts["timed"] == wins;
            ensure!(number.min(1) == winner && is_counted, "the stats are wrong: {kernel:#}");
        }
    }
    Ok(())
}

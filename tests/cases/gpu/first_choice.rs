//! Checks what the static model has a first launch run, at a small size and at a large one.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::target::Target;
use super::{build, check_answer, on_mock};
use crate::build::Compiler;
use crate::case::Case;
use crate::support::Run;

pub const CASE: &str = "cuda/passes/first-choice";
/// How many kernels the case has. It launches each at the small size, and then at the large one.
const KERNELS: usize = 3;

pub fn check(case: &Case, folder: &Path, target: Target) -> Result<()> {
    build(case, folder, target, Compiler::Hetlink)?;
    for stats in ["", "stats.json"] {
        let output = on_mock(folder).env("HETLINK_STATS", stats).finish()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        check_answer(case, &[output])?;
        let launches = log.lines().filter(|line| line.starts_with("Launching kernel "));
        let ran_clone = Vec::from_iter(launches.map(|line| line.contains("_hetlink")));
        ensure!(ran_clone == [false, true].repeat(KERNELS), "the launches ran the wrong variants:\n{log}");
    }

    let stats: Value = serde_json::from_slice(&fs::read(folder.join("stats.json"))?)?;
    let kernels = stats["kernels"].as_array().context("the stats have no kernels")?;
    let races = Vec::from_iter(kernels.iter().filter_map(|kernel| kernel["races"].as_array()).flatten());
    ensure!(races.len() == 2 * KERNELS, "each size should have a race of its own: {stats:#}");
    for race in races {
        let times: Vec<u64> = serde_json::from_value(race["expected_ns"].clone())?;
        let winner = race["winner"].as_u64().context("a race has no winner")? as usize;
        let least = times.iter().filter(|&&time| time > 0).min();
        ensure!(least == times.get(winner), "the leader is not the one that is expected to be fastest: {race:#}");
    }
    Ok(())
}

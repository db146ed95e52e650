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
/// Each kernel is launched at a small size, and then at a large one, where it needs a variant with this pass.
const KERNELS: [(&str, &str); 3] =
    [("add_up_rows", "stage"), ("add_one", "reblock"), ("add_up_in_any_order", "noalias")];

pub fn check(case: &Case, folder: &Path, target: Target) -> Result<()> {
    build(case, folder, target, Compiler::Hetlink)?;
    for stats in ["", "stats.json"] {
        let output = on_mock(folder).env("HETLINK_STATS", stats).finish()?;
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        check_answer(case, &[output])?;
        let launches = log.lines().filter(|line| line.starts_with("Launching kernel "));
        let ran_clone = Vec::from_iter(launches.map(|line| line.contains("_hetlink")));
        ensure!(ran_clone == [false, true].repeat(KERNELS.len()), "the launches ran the wrong variants:\n{log}");
    }

    let stats: Value = serde_json::from_slice(&fs::read(folder.join("stats.json"))?)?;
    let kernels = stats["kernels"].as_array().context("the stats have no kernels")?;
    for (name, pass) in KERNELS {
        let has_name = |kernel: &&Value| kernel["name"].as_str().is_some_and(|found| found.starts_with(name));
        let kernel = kernels.iter().find(has_name).context("a kernel is not in the stats")?;
        let races = kernel["races"].as_array().filter(|races| races.len() == 2).context("each size needs a race")?;
        let large = races.iter().max_by_key(|race| race["size_class"].as_u64()).expect("there are two");
        let winner = large["winner"].as_u64().context("a race has no winner")? as usize;
        let has_pass = kernel["variants"][winner]["name"].as_str().is_some_and(|passes| passes.contains(pass));
        ensure!(has_pass, "the leader should have `{pass}`: {kernel:#}");
        let times: Vec<u64> = serde_json::from_value(large["expected_ns"].clone())?;
        let least = times.iter().filter(|&&time| time > 0).min();
        ensure!(least == times.get(winner), "the leader is not the one that is expected to be fastest: {kernel:#}");
    }
    Ok(())
}

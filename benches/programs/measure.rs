//! Measures one program on both sides. The sides take turns, so that a busy machine slows them alike.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::Options;
use crate::build::{Build, Side, Toolchain};
use crate::program::Program;
use crate::support::command::run;

pub struct Comparison {
    pub stock: Cost,
    pub hetlink: Cost,
}

pub struct Cost {
    /// Of the whole process, by the wall clock.
    pub run_time: Duration,
    pub link_time: Duration,
    pub executable_bytes: u64,
}

impl Cost {
    fn best_of(self, other: Self) -> Self {
        Self { run_time: self.run_time.min(other.run_time), link_time: self.link_time.min(other.link_time), ..self }
    }
}

/// Fails if the two sides ever print different output.
pub fn compare(program: &Program, toolchain: &Toolchain, options: &Options) -> Result<Comparison> {
    let stock = Build::compile(program, toolchain, Side::Stock, "stock")?;
    let mut hetlink_options = options.hetlink_options.clone();
    if program.group == "profile" {
        hetlink_options.push(format!("--profile-use={}", record_profile(program, toolchain, options)?.display()));
    }
    let hetlink = Build::compile(program, toolchain, Side::Hetlink { options: hetlink_options }, "hetlink")?;

    let one_round = || {
        let (stock, expected) = link_and_run(program, &stock, options)?;
        let (hetlink, output) = link_and_run(program, &hetlink, options)?;
        ensure!(output == expected, "the outputs differ\n--- stock\n{expected}--- hetlink\n{output}");
        Ok(Comparison { stock, hetlink })
    };
    (1..options.rounds.get()).try_fold(one_round()?, |best, _| {
        let next = one_round()?;
        Ok(Comparison { stock: best.stock.best_of(next.stock), hetlink: best.hetlink.best_of(next.hetlink) })
    })
}

/// Trains on the same arguments as the timed runs, and returns the profile's path.
fn record_profile(program: &Program, toolchain: &Toolchain, options: &Options) -> Result<PathBuf> {
    let side = Side::Hetlink { options: vec!["--profile-generate".into()] };
    let build = Build::compile(program, toolchain, side, "training")?;
    build.link()?;
    let profile = build.folder.join("launches.profile");
    run(offloading(program, &build, options).env("HETLINK_PROFILE", &profile))?;
    Ok(profile)
}

/// Returns the cost of doing so once, and the program's output.
fn link_and_run(program: &Program, build: &Build, options: &Options) -> Result<(Cost, String)> {
    let link_time = build.link()?;
    let finished = run(&mut offloading(program, build, options))?;
    let executable_bytes = fs::metadata(build.executable())?.len();
    Ok((Cost { run_time: finished.time, link_time, executable_bytes }, finished.output))
}

fn offloading(program: &Program, build: &Build, options: &Options) -> Command {
    let threads = options.threads.to_string();
    let mut command = Command::new(build.executable());
    command.args(&program.arguments).current_dir(&build.folder).env("OMP_TARGET_OFFLOAD", "mandatory");
    command.env("OMP_NUM_THREADS", &threads).env("KMP_TEAMS_THREAD_LIMIT", &threads);
    command
}

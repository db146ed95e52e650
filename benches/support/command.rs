//! Runs a command and times it.

use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub struct Finished {
    pub output: String,
    pub time: Duration,
}

/// Fails, with the command and its diagnostics, unless the command succeeds.
pub fn run(command: &mut Command) -> Result<Finished> {
    let start = Instant::now();
    let result = command.output().with_context(|| format!("cannot run {command:?}"))?;
    let time = start.elapsed();
    ensure!(result.status.success(), "{command:?}: {}\n{}", result.status, String::from_utf8_lossy(&result.stderr));
    Ok(Finished { output: String::from_utf8_lossy(&result.stdout).into_owned(), time })
}

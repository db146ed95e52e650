//! Runs both builds of a seed's programs in each way, and compares their output.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::build::Compiler;
use crate::directives::launched_symbols;
use crate::openmp::offloading;
use crate::report::Report;
use crate::suite::{Start, Suite};
use crate::support::{POISONED_MEMORY, Run, bytes_copied};

/// What shows that hetlink's build was really optimised.
#[derive(Default)]
pub struct Evidence {
    pub report: Report,
    /// The symbols of the kernels that ran.
    pub launched: BTreeSet<String>,
    pub bytes_copied: u64,
    pub bytes_copied_by_stock: u64,
}

pub fn with_stock(suite: Suite, seed: u64, folder: &Path, evidence: &mut Evidence) -> Result<()> {
    let case = suite.write(seed, folder)?;
    let build = |compiler, name| -> Result<(PathBuf, Report)> {
        fs::create_dir(folder.join(name))?;
        suite.build(seed, &case, &folder.join(name), compiler)
    };
    let ((stock, _), (ours, report)) = (build(Compiler::Stock, "stock")?, build(Compiler::Hetlink, "hetlink")?);

    evidence.report.append(report);
    for start in suite.starts() {
        let ((expected, stock_log), (output, log)) = (run(&stock, start)?, run(&ours, start)?);
        let difference = expected.lines().zip(output.lines()).find(|(one, other)| one != other);
        let Start { arguments, threads } = start;
        ensure!(output == expected, "with {arguments:?} on {threads} threads, stock and hetlink print {difference:#?}");
        evidence.launched.extend(launched_symbols(&log));
        evidence.bytes_copied += bytes_copied(&log);
        evidence.bytes_copied_by_stock += bytes_copied(&stock_log);
    }
    Ok(())
}

/// Returns a program's output, and the log of its launches and copies.
fn run(program: &Path, start: &Start) -> Result<(String, String)> {
    let mut command = offloading(program);
    command.current_dir(program.parent().context("the program has no folder")?).args(start.arguments);
    command.envs(POISONED_MEMORY).envs([("LIBOMPTARGET_INFO", "48"), ("OMP_WAIT_POLICY", "passive")]);
    command.envs(["OMP_NUM_THREADS", "KMP_TEAMS_THREAD_LIMIT"].map(|name| (name, start.threads)));
    let run = command.finish()?;
    let log = String::from_utf8_lossy(&run.stderr).into_owned();
    ensure!(run.status.success(), "{command:?} failed ({}): {:?}", run.status, log.lines().last());
    Ok((String::from_utf8(run.stdout)?, log))
}

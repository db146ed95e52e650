//! Builds any program for the mock GPU as a case would be built. This is the half of `scripts/run-on-mock` that compiles.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use libtest_mimic::Trial;

use crate::build::Compiler;
use crate::case::{Case, trial};
use crate::directives::launched_symbols;
use crate::gpu::{self, target::Target};
use crate::support::{Run, checkout_path};

#[derive(Parser)]
struct Request {
    /// The empty folder to build in.
    #[arg(long)]
    build_for_mock: PathBuf,
    #[arg(long)]
    stock: bool,
    #[arg(long)]
    target: Option<String>,
    #[arg(long = "flag")]
    flags: Vec<String>,
    #[arg(long = "option")]
    options: Vec<String>,
    /// Source files, or the folder of a case.
    #[arg(required = true)]
    inputs: Vec<PathBuf>,
}

pub fn is_requested() -> bool {
    env::args().nth(1).is_some_and(|first| first == "--build-for-mock")
}

/// Leaves `program` in the folder, and what hetlink did in `remarks.txt`.
pub fn build() -> Result<()> {
    let request = Request::parse();
    let folder = &request.build_for_mock;
    let mut case = match &request.inputs[..] {
        [case] if case.is_dir() => Case::read(String::new(), case)?,
        sources => case_that_includes(sources, &folder.join("sources"))?,
    };
    case.directives.flags.extend(request.flags);
    case.directives.options.extend(request.options);
    let target = request.target.map_or(Ok(case.directives.targets()[0]), |name| Target::named(&name))?;
    let build = gpu::build(&case, folder, target, if request.stock { Compiler::Stock } else { Compiler::Hetlink })?;
    Ok(fs::write(folder.join("remarks.txt"), build.report.to_string())?)
}

/// The sources are included rather than copied, so they find their headers, and no comment is taken for a directive.
fn case_that_includes(sources: &[PathBuf], folder: &Path) -> Result<Case> {
    fs::create_dir_all(folder)?;
    for source in sources {
        let includer = folder.join(source.file_name().context("a source has no name")?);
        ensure!(!includer.exists(), "two sources have the name of {}", source.display());
        fs::write(includer, format!("#include \"{}\"\n", source.display()))?;
    }
    let case = Case::read(String::new(), folder)?;
    ensure!(case.sources.len() == sources.len(), "each source's name must end in .cu, .cpp or .c");
    Ok(case)
}

pub fn trials() -> [Trial; 2] {
    [("stock", true), ("hetlink", false)].map(|(name, is_stock)| {
        trial(format!("scripts/run-on-mock:{name}"), move |folder| check_script(folder, is_stock))
    })
}

const PROGRAM: &str = r#"
// note: this is no directive.
#include <stdio.h>
#include <stdlib.h>

__global__ void accumulate(int *sum, const int *values, int n) {
  for (int j = 0; j < n; j++) *sum += values[j];
}

int main(int, char **arguments) {
  int host[] = {FIRST, 2, 3, 4}, *sum, *values;
  cudaMalloc(&sum, sizeof host);
  cudaMalloc(&values, sizeof host);
  cudaMemcpy(sum, host, sizeof host, cudaMemcpyHostToDevice);
  cudaMemcpy(values, host, sizeof host, cudaMemcpyHostToDevice);
  accumulate<<<1, 1>>>(sum, values, atoi(arguments[1]));
  cudaMemcpy(host, sum, sizeof host, cudaMemcpyDeviceToHost);
  printf("sum %d, seed %s\n", host[0], getenv("MOCK_GPU_SEED"));
  return 7;
}
"#;

fn check_script(folder: &Path, is_stock: bool) -> Result<()> {
    fs::write(folder.join("sum.cu"), PROGRAM)?;
    let mut script = Command::new(checkout_path("scripts/run-on-mock"));
    script.current_dir(folder).env("HETLINK_CASES", env::current_exe()?).args(is_stock.then_some("--stock"));
    // So small a launch would keep the original.
    script.env("HETLINK_VARIANT", "1");
    let output = script.args(["--seed", "5", "sum.cu", "-DFIRST=10", "--", "3"]).finish()?;

    let (stdout, log) = (String::from_utf8(output.stdout)?, String::from_utf8(output.stderr)?);
    ensure!(output.status.code() == Some(7), "the program's status was lost ({})\n{log}", output.status);
    ensure!(stdout == "sum 25, seed 5\n", "wrong output: {stdout}");
    let ran_a_clone = launched_symbols(&log).iter().any(|symbol| symbol.contains("_hetlink"));
    ensure!(ran_a_clone != is_stock, "the wrong kernel ran\n{log}");
    Ok(())
}

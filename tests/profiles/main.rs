//! Recording and reading profiles. What they do for kernels is tested by the cases with a `training` directive.

mod reading;
mod recording;
#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use support::{Run, hetlink, llvm_library_folder, llvm_tool, tests_path};

fn input(name: &str) -> Result<String> {
    Ok(fs::read_to_string(tests_path("profiles/inputs").join(name))?)
}

/// Builds a program in a new folder. Returns its path, and what hetlink printed.
fn build(folder: &Path, source: &str, options: &[&str]) -> Result<(PathBuf, String)> {
    fs::create_dir(folder)?;
    fs::write(folder.join("main.c"), source)?;
    let mut command = hetlink();
    command.current_dir(folder).args(options).arg(llvm_tool("clang"));
    command.args(["-O2", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "main.c", "-o", "program"]);
    let output = command.arg(format!("-Wl,-rpath,{}", llvm_library_folder().display())).finish()?;
    let messages = String::from_utf8(output.stderr)?;
    ensure!(output.status.success(), "the build failed\n{messages}");
    Ok((folder.join("program"), messages))
}

fn offloading(program: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).env("OMP_TARGET_OFFLOAD", "mandatory");
    command
}

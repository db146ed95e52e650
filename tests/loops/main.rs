//! Property tests for the loop passes: kernels of many shapes give what the host gives, at sizes around every edge.

#[path = "../support/mod.rs"]
mod support;

use std::fs;
use std::process::Command;

use anyhow::Result;
use support::{Run, hetlink, in_scratch_folder, llvm_library_folder, llvm_tool, tests_path};

/// Builds `NAME.c` for each kind of processor, checks that `pass` changed every kernel, and runs it on one thread and two.
fn check(name: &str, pass: &str) -> Result<()> {
    for processor in ["-march=x86-64", "-march=native"] {
        in_scratch_folder(|folder| {
            let mut build = hetlink();
            build
                .current_dir(folder)
                .arg("--report=report.json")
                .arg(llvm_tool("clang"))
                .arg(tests_path(format!("loops/{name}.c")));
            build
                .args(["-O3", processor, "-fno-math-errno", "-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-lm"])
                .succeed()?;

            let report: serde_json::Value = serde_json::from_slice(&fs::read(folder.join("report.json"))?)?;
            for kernel in report["kernels"].as_array().into_iter().flatten() {
                let is_applied = kernel["remarks"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .any(|remark| remark["pass"] == pass && remark["applied"] == true);
                let is_hazard = kernel["demangled"].as_str().is_some_and(|name| name.starts_with("hazard_"));
                assert_eq!(is_applied, !is_hazard, "{pass} in {kernel:#}");
            }
            for threads in ["1", "2"] {
                let mut program = Command::new(folder.join("a.out"));
                program.env("LD_LIBRARY_PATH", llvm_library_folder()).env("OMP_TARGET_OFFLOAD", "mandatory");
                let printed =
                    program.env("OMP_NUM_THREADS", threads).env("KMP_TEAMS_THREAD_LIMIT", threads).succeed()?;
                assert_eq!(printed, "all agree\n", "{processor} on {threads} threads");
            }
            Ok(())
        })?;
    }
    Ok(())
}

#[test]
fn rows_agree_with_the_host() -> Result<()> {
    check("rows", "rows")
}

#[test]
fn lanes_agree_with_the_host() -> Result<()> {
    check("lanes", "lanes")
}

#[test]
fn serial_regions_agree_with_the_host() -> Result<()> {
    check("forks", "forks")
}

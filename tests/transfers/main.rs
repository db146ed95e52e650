//! Checks the `transfers` pass against stock clang on random programs, and against data regions placed by hand.
//!
//! `HETLINK_SEEDS=1-20 cargo test --test transfers random` runs 5,000 programs.

mod generate;
#[path = "../support/mod.rs"]
mod support;

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::generate::Generator;
use crate::support::{Run, hetlink, in_scratch_folder, llvm_library_folder, llvm_tool, tests_path};

/// What a run printed, and how many bytes libomptarget says that it copied.
struct Outcome {
    output: String,
    bytes: u64,
}

#[test]
fn random_programs_that_share_their_launches_match_stock() -> Result<()> {
    compare_random_files(if long_run().is_some() { 245 } else { 60 }, false)
}

#[test]
fn random_programs_with_their_own_launches_match_stock() -> Result<()> {
    compare_random_files(5, true)
}

#[test]
fn first_ports_copy_little_more_than_with_data_regions() -> Result<()> {
    for program in fs::read_dir(tests_path("../benches/openmp/transfers"))? {
        let program = program?.path();
        let mut sources = fs::read_dir(&program)?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
        sources.retain(|path| path.extension().is_some_and(|found| found == "c" || found == "cpp"));
        compare_with_data_regions(&sources).with_context(|| format!("in {}", program.display()))?;
    }
    Ok(())
}

#[test]
fn printing_and_allocating_in_every_step_copy_nothing() -> Result<()> {
    compare_with_data_regions(&[tests_path("transfers/printing.cpp")])
}

fn compare_with_data_regions(sources: &[PathBuf]) -> Result<()> {
    in_scratch_folder(|folder| {
        let by_hand = build_and_run(stock(sources).arg("-DHAND_PLACED"), folder, &["128", "200"])?;
        let ours = build_and_run(&mut optimised(sources), folder, &["128", "200"])?;
        println!("{}: {} bytes, and {} by hand", sources[0].display(), ours.bytes, by_hand.bytes);
        ensure!(ours.output == by_hand.output, "the outputs differ");
        ensure!(ours.bytes * 10 <= by_hand.bytes * 11, "{} bytes, against {}", ours.bytes, by_hand.bytes);
        Ok(())
    })
}

fn long_run() -> Option<RangeInclusive<u64>> {
    let seeds = env::var("HETLINK_SEEDS").ok()?;
    let (first, last) = seeds.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

fn compare_random_files(programs: usize, has_own_launches: bool) -> Result<()> {
    long_run().unwrap_or(1..=1).try_for_each(|seed| {
        in_scratch_folder(|folder| {
            let sources = [folder.join("programs.c"), tests_path("transfers/parts.c")];
            fs::write(&sources[0], Generator::file(seed, programs, has_own_launches))?;
            let expected = build_and_run(&mut stock(&sources), folder, &[])?;
            let ours = build_and_run(&mut optimised(&sources), folder, &[])?;
            let difference = expected.output.lines().zip(ours.output.lines()).find(|(one, other)| one != other);
            ensure!(ours.output == expected.output, "stock and hetlink printed {difference:#?}");
            println!("seed {seed}: {} bytes, against stock's {}", ours.bytes, expected.bytes);
            ensure!(ours.bytes < expected.bytes, "{} bytes, against stock's {}", ours.bytes, expected.bytes);
            Ok(())
        })
        .with_context(|| format!("with seed {seed}"))
    })
}

fn stock(sources: &[PathBuf]) -> Command {
    with_flags(Command::new(clang_for(sources)), sources)
}

fn optimised(sources: &[PathBuf]) -> Command {
    let mut command = hetlink();
    // Nearly all of a long run would go on optimising the random code after the pass.
    let levels = if long_run().is_some() { &["-O1", "-Wl,--lto-O1,--lto-CGO0"][..] } else { &["-O2"] };
    command.arg(clang_for(sources)).args(levels);
    with_flags(command, sources)
}

fn clang_for(sources: &[PathBuf]) -> PathBuf {
    llvm_tool(if sources[0].extension().is_some_and(|found| found == "c") { "clang" } else { "clang++" })
}

fn with_flags(mut command: Command, sources: &[PathBuf]) -> Command {
    command.args(["-fopenmp", "-fopenmp-targets=x86_64-pc-linux-gnu", "-ffp-contract=off", "-lm", "-o", "program"]);
    command.arg("-I").arg(tests_path("transfers")).arg("-I").arg(tests_path("../benches/include"));
    command.arg(format!("-Wl,-rpath,{}", llvm_library_folder().display())).args(sources);
    command
}

/// Freed device memory is poisoned, since a block that is reused as it was would hide a missing copy.
fn build_and_run(build: &mut Command, folder: &Path, arguments: &[&str]) -> Result<Outcome> {
    build.current_dir(folder).succeed()?;
    let environment = [
        ("OMP_TARGET_OFFLOAD", "mandatory"),
        ("OMP_NUM_THREADS", "1"),
        ("KMP_TEAMS_THREAD_LIMIT", "1"),
        ("LIBOMPTARGET_INFO", "32"),
        ("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0"),
        ("MALLOC_PERTURB_", "165"),
    ];
    let run = Command::new(folder.join("program")).args(arguments).envs(environment).finish()?;
    let log = String::from_utf8_lossy(&run.stderr);
    ensure!(run.status.success(), "the program failed ({}): {:?}", run.status, log.lines().last());
    let size = |line: &str| line.split_once("Size=")?.1.split(',').next()?.parse::<u64>().ok();
    let bytes = log.lines().filter(|line| line.contains("Copying data")).filter_map(size).sum();
    Ok(Outcome { output: String::from_utf8_lossy(&run.stdout).into_owned(), bytes })
}

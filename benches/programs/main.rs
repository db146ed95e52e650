//! Times the programs in `benches/openmp` on the CPU device: stock clang with full LTO against hetlink.
//!
//! Both sides get the same flags and must print the same output. To time some of the programs, give parts of their
//! names: `make bench ARGS="facts page-rank --threads 2"`.

mod build;
mod measure;
mod program;
#[path = "../support/mod.rs"]
mod support;
mod table;

use std::num::NonZero;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::build::Toolchain;
use crate::program::Program;
use crate::table::Table;

/// Times OpenMP programs built by stock clang and through hetlink.
#[derive(Parser)]
struct Options {
    /// Time only the programs whose GROUP/NAME contains one of these.
    filters: Vec<String>,
    /// How many threads run the kernels.
    #[arg(long, default_value = "1")]
    threads: NonZero<u32>,
    /// How many times each program is linked and run; the best time counts.
    #[arg(long, default_value = "3")]
    rounds: NonZero<u32>,
    /// An option for hetlink, as in `--hetlink-option=--disable=PASS`.
    #[arg(long = "hetlink-option", value_name = "OPTION")]
    hetlink_options: Vec<String>,
    /// A macro for both sides, as in `--define=HAND_PLACED`.
    #[arg(long = "define", value_name = "MACRO")]
    macros: Vec<String>,
    /// `cargo bench` passes this to every benchmark.
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() -> Result<ExitCode> {
    let options = Options::parse();
    let mut programs = Program::all()?;
    if !options.filters.is_empty() {
        programs.retain(|program| options.filters.iter().any(|filter| program.full_name().contains(filter)));
    }
    ensure!(!programs.is_empty(), "no program's name contains any of {:?}", options.filters);

    let toolchain = Toolchain::find(&options.macros)?;
    let mut table = Table::start();
    let mut status = ExitCode::SUCCESS;
    for group in programs.chunk_by(|one, next| one.group == next.group) {
        for program in group {
            match measure::compare(program, &toolchain, &options) {
                Ok(comparison) => table.add_row(&program.full_name(), &comparison),
                Err(error) => {
                    eprintln!("{} failed: {error:#}", program.full_name());
                    status = ExitCode::FAILURE;
                }
            }
        }
        table.end_group(&group[0].group);
    }
    table.finish();
    Ok(status)
}

//! The command line: arguments and printing.

mod help;
mod launcher;
mod profiling;
mod tools;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Optimises OpenMP offload, CUDA and HIP programs across the boundary between host and device.
#[derive(Parser)]
#[command(
    name = "hetlink",
    version,
    arg_required_else_help = true,
    override_usage = "hetlink [OPTIONS] COMPILER [ARGS]...\n       hetlink COMMAND [ARGS]...",
    after_help = "Put `hetlink` before a clang 22 command:\n  \
        hetlink clang-22 -O3 -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu filter.c\n  \
        hetlink --explain clang++-22 -O3 --offload-arch=sm_90 solver.cu -lcudart_static"
)]
struct Arguments {
    #[command(flatten)]
    launcher: launcher::Options,
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    #[command(flatten)]
    Tool(tools::Tool),
    #[command(flatten)]
    Help(help::Help),
    #[command(external_subcommand)]
    Compiler(Vec<OsString>),
}

/// Runs the command that this process was given.
pub fn main() -> ExitCode {
    let Arguments { launcher, action } = Arguments::parse();
    let result = match action {
        Action::Tool(tool) => tool.run().map(|()| ExitCode::SUCCESS),
        Action::Help(help) => help.run(),
        Action::Compiler(command) => launcher.run(&command),
    };
    result.unwrap_or_else(|error| {
        eprintln!("hetlink: error: {error:#}");
        ExitCode::FAILURE
    })
}

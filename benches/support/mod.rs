//! What the benchmarks have in common: running commands, and measuring them.

#![allow(dead_code, reason = "each benchmark uses only a part of this module")]

pub mod command;
pub mod cost;
#[path = "../../tests/builds/generated.rs"]
pub mod generated;
pub mod project;

use std::path::Path;
use std::process::Command;

/// The `hetlink` binary under test.
pub fn hetlink() -> Command {
    Command::new(env!("CARGO_BIN_EXE_hetlink"))
}

/// One of LLVM 22's tools, such as `clang`.
pub fn llvm_tool(name: &str) -> Command {
    Command::new(Path::new(env!("HETLINK_LLVM_BIN")).join(name))
}

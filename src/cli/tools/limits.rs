//! Makes corrupt bitcode end in an error, even if LLVM crashes on it, loops, or asks for all the memory.

use std::sync::LazyLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::llvm;
use crate::offload::images::InputFile;

const MEGABYTE: u64 = 1 << 20;

const BASE_SECONDS: u64 = 10;
const SECONDS_PER_MEGABYTE: u64 = 3;
const BASE_BYTES: u64 = 1024 * MEGABYTE;
const BYTES_PER_BYTE: u64 = 400;

static ORIGINAL_LIMITS: LazyLock<[(Resource, Rlimit); 2]> =
    LazyLock::new(|| [Resource::Cpu, Resource::Data].map(|resource| (resource, getrlimit(resource))));

/// Allows the process many times the processor time and memory that valid files of this size need.
pub fn guard_against(files: &[InputFile]) {
    let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
    llvm::exit_on_crash("hetlink: error: ", &names.join(", "));

    let size: u64 = files.iter().map(|file| file.bytes.len() as u64).sum();
    let seconds = BASE_SECONDS + SECONDS_PER_MEGABYTE * size / MEGABYTE;
    let bytes = BASE_BYTES + BYTES_PER_BYTE * size + llvm::most_stack_bytes() as u64;
    for (&(resource, original), allowed) in ORIGINAL_LIMITS.iter().zip([seconds, bytes]) {
        set(resource, Rlimit { current: Some(original.current.unwrap_or(allowed).min(allowed)), ..original });
    }
}

/// Lifts the limits, for work that may rightly take more than the input's size suggests.
pub fn lift() {
    ORIGINAL_LIMITS.iter().for_each(|&(resource, original)| set(resource, original));
}

fn set(resource: Resource, limit: Rlimit) {
    // A sandbox may refuse, and valid input needs no limit.
    let _ = setrlimit(resource, limit);
}

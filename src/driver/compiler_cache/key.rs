//! What decides an object besides the sources and the arguments, as a flag that a cache hashes like any other.

use std::fs::File;

use crate::driver::Settings;
use crate::driver::toolchain::{Compiler, llvm_library, stamp};

pub(super) const FLAG: &str = "--hetlink-key=";

/// Covers this program, its LLVM, the compiler, and the settings with the contents of their profile.
/// This program counts by its contents, so that copies of it on other machines share a cache.
pub(super) fn flag(compiler: &Compiler, settings: Option<&Settings>) -> Option<String> {
    let tools = (stamp(llvm_library()?)?, compiler.name(), compiler.path.canonicalize().ok()?, stamp(&compiler.path)?);
    let mut key = blake3::Hasher::new();
    key.update_reader(File::open("/proc/self/exe").ok()?).ok()?;
    key.update(format!("{tools:?} {settings:?}").as_bytes());
    Some(format!("{FLAG}{}", key.finalize()))
}

//! The two C++ libraries that GPU cases need. Each is built once for each version of its sources.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::Result;

use crate::case::sorted_entries;
use crate::support::{Run, cuda_path, llvm_tool, tests_path};

static ONE_BUILD_AT_A_TIME: Mutex<()> = Mutex::new(());

/// The pass plugin that saves device IR.
pub fn export_plugin() -> Result<PathBuf> {
    let llvm_flags = Command::new(llvm_tool("llvm-config")).arg("--cxxflags").succeed()?;
    let flags: Vec<_> = llvm_flags.split_whitespace().collect();
    shared_library("export_device_ir.so", &[tests_path("cases/gpu/export_device_ir.cpp")], &flags)
}

/// The mock runtime. It has the driver's name, because that is where guards look for `cuPointerGetAttributes`.
pub fn mock_runtime() -> Result<PathBuf> {
    let headers = format!("-isystem{}", cuda_path()?.join("include").display());
    let flags = ["-std=c++20", "-O1", "-Wall", &headers, "-Wl,-soname,libcuda.so.1"];
    shared_library("libcuda.so.1", &sorted_entries(&tests_path("cases/gpu/mock"))?, &flags)
}

fn shared_library(name: &str, files: &[PathBuf], flags: &[&str]) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (flags, files.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?).hash(&mut hasher);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fixture-{:016x}", hasher.finish()));
    let library = folder.join(name);

    let _turn = ONE_BUILD_AT_A_TIME.lock();
    if !library.exists() {
        fs::create_dir_all(&folder)?;
        let sources = files.iter().filter(|file| file.extension().is_some_and(|extension| extension == "cpp"));
        let mut clang = Command::new(llvm_tool("clang++"));
        clang.args(["-shared", "-fPIC"]).args(flags).args(sources).arg("-o").arg(&library).succeed()?;
    }
    Ok(library)
}

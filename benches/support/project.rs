//! Builds a generated project, with stock full LTO or with hetlink.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::cost::Cost;
use super::generated::{Language, OPENMP};
use super::{hetlink, llvm_tool};

const FULL_LTO: &str = "-flto -foffload-lto -fuse-ld=lld";

/// A kind of device, and how to build for it.
pub struct Platform {
    pub name: &'static str,
    pub language: Language,
    pub compiler: &'static str,
    pub flags: String,
    /// What stock clang needs beside them, for a full link-time optimisation with lld.
    pub stock_flags: String,
}

impl Platform {
    pub fn openmp() -> Self {
        Self {
            name: "OpenMP",
            language: OPENMP,
            compiler: "clang",
            flags: "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu".into(),
            stock_flags: "-Wl,--device-compiler=-fuse-ld=lld".into(),
        }
    }

    pub fn stock(&self, folder: &Path) -> Command {
        let mut command = llvm_tool(self.compiler);
        command.args(FULL_LTO.split(' ')).args(self.stock_flags.split(' '));
        self.with_flags(command, folder)
    }

    /// The cache is in the project's folder.
    pub fn ours(&self, folder: &Path) -> Command {
        let mut command = hetlink();
        command.arg(llvm_tool(self.compiler).get_program());
        command.env("XDG_CACHE_HOME", folder).env_remove("HETLINK_CACHE_SIZE");
        self.with_flags(command, folder)
    }

    fn with_flags(&self, mut command: Command, folder: &Path) -> Command {
        command.args(["-O3", "-w"]).args(self.flags.split(' ')).current_dir(folder);
        command
    }

    /// Writes and compiles a project, and returns the names of its objects.
    pub fn compile(&self, compiler: fn(&Self, &Path) -> Command, folder: &Path, files: usize) -> Result<Vec<String>> {
        let compile = |source: &String| {
            Cost::of(compiler(self, folder).args(["-c", source]))?;
            Ok(source.replace(&format!(".{}", self.language.extension), ".o"))
        };
        hetlink::llvm::in_parallel(&self.language.write_project(folder, files)?, compile).into_iter().collect()
    }
}

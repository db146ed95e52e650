//! Builds a program as a makefile would, with one compile for each source and then a link.
//!
//! The results stay in `target/tmp/bench/GROUP/NAME`, ready for a profiler or a disassembler.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::Result;

use crate::program::{Program, benches_folder, file_name};
use crate::support::command::run;

/// The best that stock clang offers without changing results. Builds through hetlink get the same flags.
const FLAGS: [&str; 7] = [
    "-O3",
    "-march=native",
    "-fno-math-errno",
    "-flto",
    "-foffload-lto",
    "-fopenmp",
    "-fopenmp-targets=x86_64-pc-linux-gnu",
];

pub struct Toolchain {
    tool_folder: PathBuf,
    library_folder: PathBuf,
    definitions: Vec<String>,
}

impl Toolchain {
    pub fn find(macros: &[String]) -> Result<Self> {
        let ask = |flag| run(Command::new("llvm-config-22").arg(flag)).map(|answer| answer.output.trim().into());
        let definitions = macros.iter().map(|name| format!("-D{name}")).collect();
        Ok(Self { definitions, tool_folder: ask("--bindir")?, library_folder: ask("--libdir")? })
    }
}

pub enum Side {
    Stock,
    Hetlink { options: Vec<String> },
}

pub struct Build<'a> {
    program: &'a Program,
    toolchain: &'a Toolchain,
    side: Side,
    pub folder: PathBuf,
}

impl<'a> Build<'a> {
    /// Compiles the program's sources into an emptied folder called `name`.
    pub fn compile(program: &'a Program, toolchain: &'a Toolchain, side: Side, name: &str) -> Result<Self> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("bench").join(program.full_name()).join(name);
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir_all(&folder)?;

        let build = Self { program, toolchain, side, folder };
        let headers = benches_folder().join("include");
        for source in &program.sources {
            run(build.compiler().arg("-I").arg(&headers).arg("-c").arg(source).arg("-o").arg(build.object(source)))?;
        }
        Ok(build)
    }

    /// Links the executable, and returns how long that took.
    pub fn link(&self) -> Result<Duration> {
        let mut command = self.compiler();
        command.args(self.program.sources.iter().map(|source| self.object(source)));
        command.args(["-fuse-ld=lld", "-lm"]).arg(format!("-Wl,-rpath,{}", self.toolchain.library_folder.display()));
        Ok(run(command.arg("-o").arg(self.executable()))?.time)
    }

    pub fn executable(&self) -> PathBuf {
        self.folder.join(&self.program.name)
    }

    fn object(&self, source: &Path) -> PathBuf {
        self.folder.join(file_name(source) + ".o")
    }

    fn compiler(&self) -> Command {
        let clang = self.toolchain.tool_folder.join(if self.program.is_cpp() { "clang++" } else { "clang" });
        let mut command = match &self.side {
            Side::Stock => Command::new(clang),
            Side::Hetlink { options } => {
                let mut launcher = Command::new(env!("CARGO_BIN_EXE_hetlink"));
                launcher.args(options).arg(clang);
                launcher
            }
        };
        command.args(FLAGS).args(&self.toolchain.definitions);
        command
    }
}

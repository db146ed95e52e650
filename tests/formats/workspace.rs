//! A scratch folder in which to run hetlink and the stock tools.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use hetlink::module::HeterogeneousModule;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use crate::support::{Run, hetlink, llvm_tool, tests_path};

pub const X86: &str = "--target=x86_64-pc-linux-gnu";
pub const AARCH64: &str = "--target=aarch64-unknown-linux-gnu";
pub const NVPTX: &str = "--target=nvptx64-nvidia-cuda -march=sm_90 --cuda-feature=+ptx80";
pub const AMDGPU: &str = "--target=amdgcn-amd-amdhsa -mcpu=gfx90a -nogpulib";

/// Compiles for the host's own processor as a device, with the device's IR embedded.
pub const OPENMP_CPU: &str = "-fopenmp -fopenmp-targets=x86_64-pc-linux-gnu -foffload-lto";
pub const OPENMP_GPUS: &str = "-fopenmp --offload-arch=sm_90 --offload-arch=gfx90a --no-offloadlib -nogpuinc -Xopenmp-target=nvptx64-nvidia-cuda --cuda-feature=+ptx80 -foffload-lto";

/// A host and one device, to go before a test's own lines.
pub const TWO_TARGETS: &str = "target triple = \"x86_64-pc-linux-gnu\"\ndevice 1 triple = \"nvptx64-nvidia-cuda\"\n";

pub struct Workspace(TempDir);

impl Workspace {
    /// Makes a folder that holds copies of the named files of `inputs/`.
    pub fn with(inputs: &[&str]) -> Self {
        let workspace = Self(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
        inputs.iter().for_each(|name| workspace.write(name, input(name)));
        workspace
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    /// `hetlink`, a path, or one of LLVM's tools, with arguments as a shell would split them.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command = match words[0].as_str() {
            "hetlink" => hetlink(),
            path if path.contains('/') => Command::new(self.path(path)),
            tool => Command::new(llvm_tool(tool)),
        };
        command.args(&words[1..]).current_dir(self.0.path());
        command
    }

    /// Runs a command that must succeed, and returns its output.
    #[track_caller]
    pub fn run(&self, line: &str) -> String {
        self.command(line).succeed().unwrap()
    }

    /// Runs a command that must exit with status 1 and write no file, and returns its error.
    #[track_caller]
    pub fn refuse(&self, line: &str) -> String {
        let count_files = || self.0.path().read_dir().unwrap().count();
        let (before, output) = (count_files(), self.command(line).finish().unwrap());
        let error = String::from_utf8_lossy(&output.stderr).into_owned();
        assert_eq!((output.status.code(), count_files()), (Some(1), before), "{line}\n{error}");
        error
    }

    /// The triple of each part of a stored module, in order.
    pub fn triples(&self, name: &str) -> Vec<String> {
        self.module(name).parts().map(|(_, part)| part.triple()).collect()
    }

    pub fn module(&self, name: &str) -> HeterogeneousModule {
        HeterogeneousModule::read(name, &self.bytes(name)).unwrap()
    }
}

pub fn input(name: &str) -> Vec<u8> {
    fs::read(tests_path("formats/inputs").join(name)).unwrap()
}

#[track_caller]
pub fn parse(text: &str) -> HeterogeneousModule {
    HeterogeneousModule::read("test.ll", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"))
}

#[track_caller]
pub fn assert_contains(text: &str, pieces: &[&str]) {
    pieces.iter().for_each(|piece| assert!(text.contains(piece), "expected `{piece}` in:\n{text}"));
}

#[track_caller]
pub fn assert_lacks(text: &str, piece: &str) {
    assert!(!text.contains(piece), "expected no `{piece}` in:\n{text}");
}

/// The same cases in every run, unless `PROPTEST_RNG_SEED` or `PROPTEST_CASES` asks for others.
pub fn seeded(cases: u32) -> Config {
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = cases;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(22);
    }
    config
}

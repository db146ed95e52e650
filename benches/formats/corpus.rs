//! Makes IR of any size: one C++ file is compiled for each target, and copied under other names.

use std::fs;
use std::path::Path;

use anyhow::Result;

use crate::support::cost::Cost;
use crate::support::llvm_tool;

pub struct Target {
    pub name: &'static str,
    flags: &'static [&'static str],
}

pub const TARGETS: [Target; 3] = [
    Target { name: "host", flags: &["--target=x86_64-pc-linux-gnu"] },
    Target { name: "nvptx", flags: &["--target=nvptx64-nvidia-cuda", "-march=sm_90", "--cuda-feature=+ptx80"] },
    Target { name: "amdgpu", flags: &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-nogpulib"] },
];

/// The name in `unit.cpp` that each copy replaces with one of the same length.
const PLACEHOLDER: &str = "unit0000";

pub struct Corpus {
    unit_count: usize,
    pub text_bytes: usize,
}

impl Corpus {
    pub fn make(folder: &Path, megabytes: usize, has_debug_info: bool) -> Result<Self> {
        fs::write(folder.join("unit.cpp"), include_str!("unit.cpp"))?;
        let compile = |target: &Target| {
            let mut clang = llvm_tool("clang++");
            clang.args(target.flags).args(has_debug_info.then_some("-g")).current_dir(folder);
            Cost::of(clang.args(["-O1", "-S", "-emit-llvm", "unit.cpp"]))?;
            Ok(fs::read_to_string(folder.join("unit.ll"))?)
        };
        let texts: Vec<_> = TARGETS.iter().map(compile).collect::<Result<_>>()?;
        let bytes_per_unit: usize = texts.iter().map(String::len).sum();
        let unit_count = (megabytes * 1_000_000).div_ceil(bytes_per_unit);
        for (target, text) in TARGETS.iter().zip(&texts) {
            for unit in 0..unit_count {
                let path = folder.join(format!("{}-{unit}.ll", target.name));
                fs::write(&path, text.replace(PLACEHOLDER, &format!("unit{unit:04}")))?;
                Cost::of(llvm_tool("llvm-as").arg(path))?;
            }
        }
        Ok(Self { unit_count, text_bytes: unit_count * bytes_per_unit })
    }

    /// The names of one target's files, with spaces between them.
    pub fn units(&self, target: &str, extension: &str) -> String {
        (0..self.unit_count).map(|unit| format!("{target}-{unit}.{extension}")).collect::<Vec<_>>().join(" ")
    }
}

//! The kinds of random program, and how each is written, built and run.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::build::{Build, Compiler};
use crate::case::Case;
use crate::gpu::target::Target;
use crate::kernels::{self, Model};
use crate::report::Report;
use crate::source::Random;
use crate::{gpu, openmp, transfers};

#[derive(Clone, Copy, PartialEq)]
pub enum Suite {
    /// Random host code around fixed OpenMP launches, which are in another file.
    SharedLaunches,
    /// The same with the launches in line, where more can be proved.
    OwnLaunches,
    /// Random kernels on the CPU device, built with a profile.
    OpenMp,
    /// The same with this machine's vectors and fused multiplications, and no profile.
    OpenMpNative,
    /// Random kernels on the mock GPU, built with a profile.
    Cuda,
    Hip,
    /// Stock clang cannot run these without rocThrust, so it builds them for the host.
    Stdpar,
}

/// How a program is started.
pub struct Start {
    pub arguments: [&'static str; 2],
    pub threads: &'static str,
}

/// The first is what a profile records. See [`kernels`] for the arguments.
const STARTS: [Start; 6] = [
    Start { arguments: ["0", "1"], threads: "1" },
    Start { arguments: ["1", "1"], threads: "1" },
    Start { arguments: ["2", "1"], threads: "1" },
    Start { arguments: ["0", "0"], threads: "2" },
    Start { arguments: ["1", "0"], threads: "3" },
    Start { arguments: ["2", "0"], threads: "4" },
];

impl Suite {
    pub const ALL: [Self; 7] = [
        Self::OpenMp,
        Self::OpenMpNative,
        Self::Cuda,
        Self::Hip,
        Self::Stdpar,
        Self::SharedLaunches,
        Self::OwnLaunches,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::SharedLaunches => "shared-launches",
            Self::OwnLaunches => "own-launches",
            Self::OpenMp => "openmp",
            Self::OpenMpNative => "openmp-native",
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Stdpar => "stdpar",
        }
    }

    /// Writes a seed's programs into a folder, as a case.
    ///
    /// A GPU fuses multiplications as it likes, and the mock does not follow that, so GPU programs forbid it.
    pub fn write(self, seed: u64, folder: &Path) -> Result<Case> {
        let random = &mut Random::new(self.name(), seed);
        let training = &format!("// training: {}\n", STARTS[0].arguments.join(" "));
        let unfused = "// flags: -ffp-contract=off\n";
        let (name, parts) = match self {
            Self::SharedLaunches => ("main.c", ["", "", &transfers::file(60, false, random)]),
            Self::OwnLaunches => ("main.c", ["", "", &transfers::file(5, true, random)]),
            Self::OpenMp => ("main.cpp", [training, "", &kernels::file(Model::OpenMp, 8, random)]),
            Self::OpenMpNative => {
                ("main.cpp", ["// flags: -march=native\n", "", &kernels::file(Model::OpenMp, 8, random)])
            }
            Self::Cuda => ("main.cu", [training, unfused, &kernels::file(Model::Gpu, 5, random)]),
            Self::Hip => ("main.cu", ["", unfused, &kernels::file(Model::Gpu, 5, random)]),
            Self::Stdpar => ("main.cpp", ["", unfused, &kernels::file(Model::Stdpar, 5, random)]),
        };
        fs::write(folder.join(name), parts.concat())?;
        if self.has_fixed_kernels() {
            transfers::copy_parts(folder)?;
        }
        Case::read(self.name().into(), folder)
    }

    /// Builds the case in a folder. Even seeds are built the other common way: at `-O2`, or with a device link.
    pub fn build(self, seed: u64, case: &Case, folder: &Path, compiler: Compiler) -> Result<(PathBuf, Report)> {
        let (level, link) = if seed.is_multiple_of(2) { ("O2", "-rdc") } else { ("O3", "") };
        let build = match (self, compiler) {
            (Self::SharedLaunches | Self::OwnLaunches, Compiler::Stock) => openmp::build(case, folder, compiler, "O0")?,
            (Self::SharedLaunches | Self::OwnLaunches, _) => openmp::build(case, folder, compiler, "O2")?,
            (Self::OpenMp | Self::OpenMpNative, _) => openmp::build(case, folder, compiler, level)?,
            (Self::Cuda | Self::Hip, _) => {
                gpu::build(case, folder, Target::named(&format!("{}{link}", self.name()))?, compiler)?
            }
            (Self::Stdpar, Compiler::Hetlink) => gpu::build_stdpar(case, folder, level)?,
            (Self::Stdpar, Compiler::Stock) => {
                let mut build = Build::new(case, folder, compiler, Vec::new());
                build.compile(&[])?;
                build.link(&[])?;
                build
            }
        };
        Ok((build.program(), build.report))
    }

    pub fn starts(self) -> &'static [Start] {
        match self {
            Self::SharedLaunches | Self::OwnLaunches => &STARTS[..1],
            Self::Cuda | Self::Hip | Self::Stdpar => &STARTS[..3],
            Self::OpenMp | Self::OpenMpNative => &STARTS,
        }
    }

    pub fn has_fixed_kernels(self) -> bool {
        matches!(self, Self::SharedLaunches | Self::OwnLaunches)
    }
}

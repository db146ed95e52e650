//! The names of the passes, and what they are told about the build.

use std::collections::BTreeSet;
use std::fmt;

use clap::ValueEnum;

/// One optimisation, as `--disable` and the remarks name it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug, ValueEnum)]
pub enum Pass {
    /// Fold device variables that nothing can change
    DeviceGlobals,
    /// Build kernels for the numbers that the host passes
    Constants,
    /// Build GPU kernels for their block and grid sizes
    LaunchShape,
    /// Tell kernels which buffers do not overlap
    Noalias,
    /// Mark the buffers that a kernel only reads
    Readonly,
    /// Tell kernels which buffers are aligned
    Alignment,
    /// Unroll the loops that gain from it
    Unroll,
    /// Remove kernels that nothing can launch
    DeadKernels,
    /// Stop passing arguments that a kernel does not use
    UnusedArguments,
}

impl fmt::Display for Pass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self.to_possible_value().expect("no pass is hidden").get_name())
    }
}

/// What the passes may do, and may assume. The default runs them all, and assumes nothing.
#[derive(Clone, Default, Debug)]
pub struct Options {
    /// The passes that are turned off.
    pub disabled: BTreeSet<Pass>,
    /// Whether the host module becomes an executable, rather than a library or an object.
    pub is_executable: bool,
    /// Whether each device's module is all the code that its image will hold.
    pub sees_all_device_code: bool,
}

impl Options {
    /// Whether a pass is to run.
    pub fn allows(&self, pass: Pass) -> bool {
        !self.disabled.contains(&pass)
    }
}

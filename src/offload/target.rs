//! The kinds of machine that a module can be for.

use crate::llvm::Module;

/// What a module's code runs on.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    /// A processor such as the host's.
    Cpu,
    /// An NVIDIA GPU.
    Nvptx,
    /// An AMD GPU.
    Amdgpu,
    /// A GPU of which we know nothing more.
    OtherGpu,
}

impl Target {
    /// Reads a module's triple.
    pub fn of(module: &Module) -> Self {
        match module.triple().split('-').next().unwrap_or_default() {
            "nvptx" | "nvptx64" => Self::Nvptx,
            "amdgcn" => Self::Amdgpu,
            architecture if architecture.starts_with("spir") => Self::OtherGpu,
            _ => Self::Cpu,
        }
    }

    /// Whether this is a GPU.
    pub fn is_gpu(self) -> bool {
        self != Self::Cpu
    }
}

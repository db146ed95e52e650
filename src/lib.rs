//! Optimises offloading programs across the boundary between host and device.

pub mod analysis;
pub mod llvm;
pub mod module;
pub mod offload;
pub mod passes;

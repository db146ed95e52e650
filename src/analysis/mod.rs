//! What a kernel does with its inputs, and what the host knows of them at a launch. Nothing here edits IR.

mod control;
pub mod effects;
mod graph;
pub mod host;
pub mod index;
pub mod kernel;
mod overwritten;
mod pointer;
pub mod sketch;
mod tree;
mod written;

pub use control::Control;
pub(crate) use graph::reachable;
pub use overwritten::SharedLoop;
pub use pointer::{PointerUse, is_compared, is_only_read, pointer_uses};
pub use written::written_through;

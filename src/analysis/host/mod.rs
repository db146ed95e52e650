//! What the host knows at a launch: which numbers it may pass, and which objects its pointers may point to.
//!
//! The answers are worked out on demand, backwards from the launch, through calls and memory. An answer says whether
//! it is complete. A complete one is a proof. Any other is a guess, which is worth acting on only behind a guard.

mod evaluate;
mod memory;
mod object;
mod stores;
mod values;

pub use evaluate::Evaluator;
pub use object::{CallPath, Object};
pub use values::{Known, Values};

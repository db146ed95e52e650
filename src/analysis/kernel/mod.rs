//! What a kernel does with its inputs.

mod accesses;
mod direction;
mod opportunities;
mod summary;
mod tree;

pub use accesses::{Access, Accesses, Origin, Pairs};
pub use opportunities::{Benefit, Opportunity};
pub use summary::Summary;
pub use tree::{CallTree, Node};

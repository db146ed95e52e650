//! What a branch says of two integers.

use crate::analysis::tree::CallTree;
use crate::llvm::{Block, Comparison, Instruction, Opcode, Value};

/// A comparison that is known to hold, and its two sides.
#[derive(Clone, Copy)]
pub struct Condition<'m>(pub Comparison, pub Value<'m>, pub Value<'m>);

impl<'m> Condition<'m> {
    /// What holds whenever control goes straight from one block to another.
    pub fn on_edge(from: Block<'m>, to: Block<'m>) -> Option<Self> {
        let test = Some(from.terminator()).filter(|branch| branch.is(Opcode::Br))?.condition()?.as_instruction()?;
        let comparison = match Vec::from_iter(from.successors().map(|next| next == to))[..] {
            [true, false] => test.comparison()?,
            [false, true] => test.comparison()?.inverse(),
            _ => return None,
        };
        Some(Self(comparison, test.operand(0), test.operand(1)))
    }

    /// What holds on every way to a block of a tree, from outside any loop that it heads, each with its branch.
    pub fn all_before(tree: &CallTree<'m>, block: Block<'m>) -> impl Iterator<Item = (Self, Instruction<'m>)> {
        let loops = &tree.node(block.function()).expect("the block is in the tree").loops;
        let dominates = |first: Block<'m>, second: Block<'m>| {
            first == second || loops.dominates(first.terminator(), second.terminator())
        };
        block.function().blocks().filter(move |&to| dominates(to, block)).filter_map(move |to| {
            let [from] = Vec::from_iter(to.predecessors().into_iter().filter(|&from| !dominates(to, from)))[..] else {
                return None;
            };
            Some((Self::on_edge(from, to)?, from.terminator()))
        })
    }

    /// The condition as it is, and with its sides swapped.
    pub fn both_ways(self) -> [Self; 2] {
        [self, Self(self.0.swapped(), self.2, self.1)]
    }
}

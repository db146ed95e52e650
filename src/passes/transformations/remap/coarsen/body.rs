//! What each item runs: a kernel in logical form.

use std::collections::BTreeSet;

use super::line;
use super::shared::SharedMemory;
use crate::calls::Role;
use crate::llvm::{Block, Call, Instruction, Loops, Value};
use crate::offload::Input;
use crate::passes::mapping::Unit;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::Precondition;

/// A kernel, and what is known of it.
pub(super) struct Body<'t, 'm> {
    pub logical: &'t Logical<'t, 'm>,
    pub preconditions: BTreeSet<Precondition>,
    /// The blocks that can be reached, in the order of a line.
    pub blocks: Vec<Block<'m>>,
    pub shared: SharedMemory<'m>,
}

impl<'t, 'm> Body<'t, 'm> {
    pub fn of(logical: &'t Logical<'t, 'm>, start: Block<'m>) -> Result<Self, &'static str> {
        let blocks = line::in_order(start, &logical.tree.nodes[0].loops).ok_or("it jumps into a loop")?;
        Ok(Self {
            logical,
            preconditions: logical.variant.all_preconditions(),
            blocks,
            shared: SharedMemory::of(logical),
        })
    }

    /// Whether each item is a thread of another logical block.
    pub fn is_block(&self) -> bool {
        self.logical.space.unit == Unit::Block
    }

    /// The launch's input that a value is, if it is one.
    pub fn input(&self, value: Value<'m>) -> Option<Input> {
        self.logical.tree.input(value).filter(|&input| self.logical.index().expressions.is_fixed(input))
    }

    /// Whether this loads something other than an input.
    pub fn is_load_from_memory(&self, instruction: Instruction<'m>) -> bool {
        instruction.is_plain_load() && self.input(*instruction).is_none()
    }

    pub fn loads_in_loops(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.instructions()
            .filter(|&load| self.is_load_from_memory(load) && self.loops().around(load.block()).is_some())
    }

    pub fn loops(&self) -> &'t Loops<'m> {
        &self.logical.tree.nodes[0].loops
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().copied().flat_map(Block::instructions)
    }

    /// The barriers and warp operations.
    pub fn collectives(&self) -> impl Iterator<Item = Call<'m>> {
        let is_collective = |call: &Call<'m>| {
            matches!(Role::of(call.value()), Role::BlockBarrier | Role::WarpOperation) && call.is_convergent()
        };
        self.instructions().filter_map(|found| found.as_call()).filter(is_collective)
    }
}

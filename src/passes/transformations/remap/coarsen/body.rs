//! What each item runs: a kernel in logical form.

use std::collections::{BTreeSet, HashMap};

use super::items::Item;
use super::line;
use crate::calls::Role;
use crate::llvm::{Block, Builder, Call, Instruction, Loops, Value};
use crate::offload::Input;
use crate::passes::mapping::Unit;
use crate::passes::transformations::remap::gpu::SHARED;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::Precondition;

/// A kernel, and what is known of it.
pub(super) struct Body<'t, 'm> {
    pub logical: &'t Logical<'t, 'm>,
    pub preconditions: BTreeSet<Precondition>,
    /// The blocks that can be reached, in the order of a line.
    pub blocks: Vec<Block<'m>>,
    /// The shared variables of a logical block, with a copy for each item once they are made.
    pub shared: HashMap<Value<'m>, Vec<Value<'m>>>,
}

impl<'t, 'm> Body<'t, 'm> {
    pub fn of(logical: &'t Logical<'t, 'm>, start: Block<'m>) -> Result<Self, &'static str> {
        let (tree, is_block) = (logical.tree, logical.space.unit == Unit::Block);
        let blocks = line::in_order(start, &tree.nodes[0].loops).ok_or("it jumps into a loop")?;
        let (mut seen, operands) = (Default::default(), tree.kernel().instructions().flat_map(|user| user.operands()));
        let constants =
            operands.filter(|own| is_block && own.is_constant()).flat_map(|own| own.unseen_parts(&mut seen));
        let shared = constants.filter(|own| own.as_variable().is_some() && own.ty().address_space() == Some(SHARED));
        let shared = shared.map(|variable| (variable, vec![variable])).collect();
        Ok(Self { logical, preconditions: logical.variant.all_preconditions(), blocks, shared })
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

    /// Whether this is a constant that is made from the address of a logical block's shared variable.
    pub fn is_per_block(&self, value: Value<'m>) -> bool {
        self.shared.contains_key(&value) || value.ingredients().any(|part| self.is_per_block(part))
    }

    /// What a value that is no instruction is in an item's logical block.
    pub fn in_block(&self, builder: &Builder<'m>, value: Value<'m>, item: Item) -> Value<'m> {
        match self.shared.get(&value) {
            Some(copies) => copies[item],
            None if self.is_per_block(value) => {
                builder.rebuild(value, &Vec::from_iter(value.operands().map(|part| self.in_block(builder, part, item))))
            }
            None => value,
        }
    }
}

//! What some items would cost and save.

use super::body::Body;
use super::sums::Sums;
use super::variation::Variation;
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::rounding;

/// How many instructions a thread may have for all its items, not counting the edge.
const MAX_SIZE: usize = 1_200;
/// How many 32-bit registers its loads and its loops' variables may take.
const MAX_REGISTERS: u64 = 80;
/// The same where blocks keep their size, which may be large.
const MAX_REGISTERS_IN_BLOCK: u64 = 32;

/// Estimates for one thread. If it is too large, the others are not made.
#[derive(Default)]
pub(super) struct Cost {
    size: usize,
    registers: u64,
    has_stack: bool,
    /// How many of the items' loads are not made, since another has the same address.
    pub saved_loads: usize,
}

impl Cost {
    pub fn of<'m>(body: &Body<'_, 'm>, variation: &Variation<'m>) -> Self {
        let size = size_of_copies(body.instructions(), variation);
        if size > MAX_SIZE {
            return Self { size, ..Self::default() };
        }
        let module = body.logical.tree.module;
        let words = |value: Value<'m>| module.store_size(value.ty()).div_ceil(4);
        let mut sums = Sums::new(body, variation, &body.preconditions);
        let (mut cost, mut carried, mut loaded) = (Self::default(), 0, Vec::new());
        for &block in &body.blocks {
            let mut registers = 0;
            for instruction in block.instructions() {
                let copies = variation.copies(*instruction);
                cost.has_stack |= instruction.is(Opcode::Alloca);
                if instruction.is(Opcode::Phi) && body.loops().headed_by(block).is_some() {
                    carried += words(*instruction) * copies.len() as u64;
                } else if body.is_load_from_memory(instruction) {
                    let before = loaded.len();
                    for address in copies.into_iter().filter_map(|item| sums.address(instruction, item)) {
                        loaded.extend((!loaded.contains(&address)).then_some(address));
                    }
                    registers += words(*instruction) * (loaded.len() - before) as u64;
                    cost.saved_loads += variation.items.all().len() - (loaded.len() - before);
                }
            }
            cost.registers = cost.registers.max(registers);
        }
        Self { size, registers: cost.registers + carried, ..cost }
    }

    /// Why it is too much, if it is.
    pub fn excess(&self, body: &Body<'_, '_>) -> Option<&'static str> {
        let most_registers = if body.is_block() { MAX_REGISTERS_IN_BLOCK } else { MAX_REGISTERS };
        let limits = [
            (self.size > MAX_SIZE, "it is too large to gain"),
            (self.registers > most_registers, "several threads' values would take too many registers"),
            // No clone may have a larger stack than its kernel.
            (self.has_stack, "each would need its own arrays on the stack"),
        ];
        limits.into_iter().find_map(|(is_over, reason)| is_over.then_some(reason))
    }
}

/// How many instructions these become.
pub(super) fn size_of_copies<'m>(all: impl Iterator<Item = Instruction<'m>>, variation: &Variation<'m>) -> usize {
    all.filter(|found| !rounding::is_fence(found.value())).map(|found| variation.copies(*found).len()).sum()
}

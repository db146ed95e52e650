//! What some items would cost and save.

use std::collections::BTreeSet;

use super::addresses::Addresses;
use super::body::Body;
use super::variation::Variation;
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::rounding;
use crate::passes::variant::Precondition;

/// How many instructions a thread may have for all its items, not counting the edge.
const MAX_SIZE: usize = 1_200;
/// How many 32-bit registers its loads and its loops' variables may take.
const MAX_REGISTERS: u64 = 80;
/// How many bytes of arrays it may have on the stack.
const MAX_STACK_BYTES: u64 = 256;

/// Estimates for one thread.
#[derive(Default)]
pub(super) struct Cost {
    size: usize,
    registers: u64,
    stack_bytes: u64,
    /// How many of the items' loads are not made, since another has the same address.
    pub saved_loads: usize,
}

impl Cost {
    pub fn of<'m>(body: &Body<'_, 'm>, variation: &Variation<'m>) -> Self {
        let module = body.logical.tree.module;
        let words = |value: Value<'m>| module.store_size(value.ty()).div_ceil(4);
        let mut addresses = Addresses::new(body, variation, &body.preconditions);
        let (mut cost, mut carried) = (Self::default(), 0);
        for &block in &body.blocks {
            let (mut loaded, mut registers) = (Vec::new(), 0);
            for instruction in block.instructions().filter(|found| !rounding::is_fence(found.value())) {
                let copies = variation.copies(*instruction);
                cost.size += copies.len();
                cost.stack_bytes +=
                    instruction.slot_type().map_or(0, |ty| module.allocation_size(ty) * copies.len() as u64);
                if instruction.is(Opcode::Phi) && body.loops().headed_by(block).is_some() {
                    carried += words(*instruction) * copies.len() as u64;
                } else if body.is_load_from_memory(instruction) {
                    let before = loaded.len();
                    for address in copies.into_iter().filter_map(|item| addresses.of(instruction, item)) {
                        loaded.extend((!loaded.contains(&address)).then_some(address));
                    }
                    registers += words(*instruction) * (loaded.len() - before) as u64;
                    cost.saved_loads += variation.items.all().len() - (loaded.len() - before);
                }
            }
            cost.registers = cost.registers.max(registers);
        }
        Self { registers: cost.registers + carried, ..cost }
    }

    /// Why it is too much, if it is.
    pub fn excess(&self) -> Option<&'static str> {
        let limits = [
            (self.size > MAX_SIZE, "it is too large to gain"),
            (self.registers > MAX_REGISTERS, "several threads' values would take too many registers"),
            (self.stack_bytes > MAX_STACK_BYTES, "its arrays on the stack are too large"),
        ];
        limits.into_iter().find_map(|(is_over, reason)| is_over.then_some(reason))
    }
}

/// How many of the body's accesses the items would share with their neighbours.
pub(super) fn wide_accesses<'m>(
    body: &Body<'_, 'm>,
    variation: &Variation<'m>,
    preconditions: &BTreeSet<Precondition>,
) -> usize {
    let mut addresses = Addresses::new(body, variation, preconditions);
    body.instructions().filter(|&access: &Instruction<'m>| addresses.is_wide(access)).count()
}

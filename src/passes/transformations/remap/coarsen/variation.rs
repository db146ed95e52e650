//! Along which dimensions each value may differ between a thread's items. It gets a copy for each place along those.
//!
//! Logical threads do not race. So items that load from one address at the same step get the same, and items that store
//! the same to one address need only one store.

use std::collections::HashMap;

use super::body::Body;
use super::items::{Dimensions, Item, Items};
use super::line::Line;
use crate::analysis::reachable;
use crate::llvm::{Block, Function, Instruction, Opcode, Value};
use crate::passes::transformations::remap::logical::Marker;

/// How a body's values and branches differ between some items.
pub(super) struct Variation<'m> {
    pub items: Items,
    pub line: Line<'m>,
    dimensions: HashMap<Value<'m>, Dimensions>,
}

impl<'m> Variation<'m> {
    /// The `agreed` conditions are taken to be the same for all items.
    pub fn of(body: &Body<'_, 'm>, items: Items, agreed: &[Instruction<'m>]) -> Self {
        let operands = reachable(body.instructions().flat_map(|user| user.operands()), Value::ingredients);
        let dimensions = operands.filter(|&own| body.shared.is_in(own)).map(|own| (own, items.dimensions())).collect();
        let mut found = Self { items, line: Line::of(&body.blocks, |_| Dimensions::NONE), dimensions };
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for instruction in body.instructions().filter(|instruction| !agreed.contains(instruction)) {
                let (old, new) =
                    (found.get(*instruction), found.derive(instruction) | found.of_loops_left(body, instruction));
                has_changed |= old | new != old;
                found.dimensions.insert(*instruction, old | new);
            }
            found.line = Line::of(&body.blocks, |block| found.of_branch(block));
        }
        found
    }

    pub fn get(&self, value: Value<'m>) -> Dimensions {
        self.dimensions.get(&value).copied().unwrap_or_default()
    }

    pub fn of_branch(&self, block: Block<'m>) -> Dimensions {
        self.get(*block.terminator())
    }

    /// The items that have their own copy of a value.
    pub fn copies(&self, value: Value<'m>) -> Vec<Item> {
        self.items.leaders(self.get(value))
    }

    /// The item whose copy of a value this one uses.
    pub fn owner(&self, value: Value<'m>, item: Item) -> Item {
        self.items.leader(item, self.get(value))
    }

    /// Items may leave a loop at different turns. By the time that code is made, only the exits' phis can tell.
    fn of_loops_left(&self, body: &Body<'_, 'm>, user: Instruction<'m>) -> Dimensions {
        let here = || user.operands().map(|operand| (operand, user.block())).collect();
        let uses = if user.is(Opcode::Phi) { user.incoming() } else { here() };
        let left = uses.into_iter().filter_map(|(operand, place)| {
            let around = body.loops().around(operand.as_instruction()?.block())?;
            Some(around.outwards().take_while(move |own| !own.contains(place)))
        });
        left.flatten().fold(Dimensions::NONE, |all, own| all | self.line.stop(own.header()).parts)
    }

    fn derive(&self, instruction: Instruction<'m>) -> Dimensions {
        let own = match Marker::of(*instruction) {
            Some(Marker::Index(axis)) => self.items.among(self.items.dimension_of(axis)),
            _ if instruction.is(Opcode::Phi) => self.line.stop(instruction.block()).joins,
            _ if is_for_each_item(instruction) => self.items.dimensions(),
            _ => Dimensions::NONE,
        };
        instruction.operands().fold(own, |all, operand| all | self.get(operand))
    }
}

/// Whether running this twice with the same operands differs from running it once.
fn is_for_each_item(instruction: Instruction<'_>) -> bool {
    match instruction.as_call() {
        // A logical thread's only intrinsics that write are copies, hints, barriers and warp operations.
        Some(call) => call.may_write() && !call.callee().is_some_and(Function::is_intrinsic),
        None => instruction.is(Opcode::Alloca) || (instruction.is_ordered() && !instruction.is(Opcode::Fence)),
    }
}

//! Makes the items' copies of the instructions of one block.
//!
//! Each copy of a value is kept in a variable, which LLVM then puts in registers.

use std::collections::{HashMap, HashSet};

use super::addresses::Address;
use super::body::Body;
use super::items::{Dimensions, Item};
use super::sums::Sums;
use super::variation::Variation;
use crate::llvm::{Block, Builder, Instruction, Opcode, Value};

/// For each item, whether it is here. There is none where all are.
pub(super) type Mask<'a, 'm> = Option<&'a [Value<'m>]>;

/// The copies of a body's values.
pub(super) struct Copies<'a, 'm> {
    pub builder: &'a Builder<'m>,
    pub body: &'a Body<'a, 'm>,
    pub variation: &'a Variation<'m>,
    pub sums: Sums<'a, 'm>,
    /// The first item's coordinate along each dimension.
    first: Vec<Value<'m>>,
    /// The conditions that have already been worked out for all items.
    pub agreed: HashMap<Instruction<'m>, Value<'m>>,
    variables: HashMap<(Value<'m>, Item), Value<'m>>,
    /// The masked accesses whose addresses are worked out for absent items too, and the instructions that do so.
    speculated: HashSet<Instruction<'m>>,
    /// Addresses that are sure to be right. Others nearby are written as offsets from them, so that LLVM sees
    /// which accesses are the same and which are neighbours.
    pub anchors: Vec<(Instruction<'m>, Item, Address)>,
}

impl<'a, 'm> Copies<'a, 'm> {
    pub fn new(
        builder: &'a Builder<'m>,
        body: &'a Body<'a, 'm>,
        variation: &'a Variation<'m>,
        first: Vec<Value<'m>>,
    ) -> Self {
        let (agreed, variables, anchors) = Default::default();
        let mut sums = Sums::new(body, variation, &body.preconditions);
        let masked = body.instructions().filter(|found| variation.line.stop(found.block()).is_masked());
        let with_steps =
            |access| Some(sums.steps_to_address(access).filter(|_| sums.is_wide(access))?.into_iter().chain([access]));
        let speculated = masked.filter_map(with_steps).flatten().collect();
        Self { builder, body, variation, sums, first, agreed, variables, speculated, anchors }
    }

    /// An item's copy of any value.
    pub fn get(&mut self, value: Value<'m>, item: Item) -> Value<'m> {
        if value.as_instruction().is_none() {
            return self.body.shared.for_item(self.builder, value, item);
        }
        self.builder.load(value.ty(), self.variable(value, self.variation.owner(value, item)), 0)
    }

    pub fn set(&mut self, value: Value<'m>, item: Item, copy: Value<'m>) {
        if !value.ty().is_void() {
            self.builder.store(copy, self.variable(value, item), 0);
        }
    }

    /// Whether any of the items that a leader stands for is in a mask.
    pub fn any(&self, mask: &[Value<'m>], leader: Item, dimensions: Dimensions) -> Value<'m> {
        let own = self.variation.items.followers(leader, dimensions).map(|item| mask[item]);
        own.reduce(|any, next| self.builder.binary(Opcode::Or, any, next)).expect("a leader stands for itself")
    }

    /// Copies all but a block's phis and its terminator. Some item must be here.
    pub fn copy_block(&mut self, block: Block<'m>, mask: Mask<'_, 'm>) {
        for instruction in block.instructions().filter(|&own| !own.is(Opcode::Phi) && own != block.terminator()) {
            let is_hint = instruction.as_call().is_some_and(|call| call.is_annotation());
            // LLVM takes a lifetime only of a variable that it can see, and an assumption is not worth a branch.
            if is_hint && (self.variation.get(*instruction) != Dimensions::NONE || instruction.is_used()) {
                continue;
            }
            self.variation.copies(*instruction).into_iter().for_each(|item| self.copy(instruction, item, mask));
        }
    }

    fn copy(&mut self, original: Instruction<'m>, item: Item, mask: Mask<'_, 'm>) {
        let (builder, dimensions) = (self.builder, self.variation.get(*original));
        let coordinate = || self.variation.items.coordinate(builder, &self.first, *original, item);
        if let Some(known) = self.agreed.get(&original).copied().or_else(coordinate) {
            return self.set(*original, item, known);
        } else if original.is(Opcode::Alloca) {
            return self.set(*original, item, *builder.module().at_start(original.function()).copy(original, []));
        }
        let mask = mask.filter(|_| dimensions != Dimensions::NONE);
        let is_harmless = original.is_speculatable() && !original.may_read();
        let after = mask.filter(|_| !is_harmless).map(|mask| {
            let after = builder.new_block();
            if !original.ty().is_void() {
                self.set(*original, item, original.ty().poison());
            }
            builder.continue_if(self.any(mask, item, dimensions), after);
            after
        });

        let mut operands = Vec::from_iter(original.operands().map(|operand| self.get(operand, item)));
        let is_speculated = self.speculated.contains(&original);
        if is_speculated && is_harmless {
            return self.set(*original, item, builder.speculate(original, operands));
        }
        let address = self.sums.address(original, item);
        if let Some(near) = address.as_ref().and_then(|address| self.near_anchor(original, address)) {
            operands[usize::from(original.is(Opcode::Store))] = near;
        } else if let Some(address) = address.clone().filter(|_| mask.is_none() || is_speculated) {
            self.anchors.push((original, item, address));
        }
        let copy = builder.copy(original, operands);
        address.inspect(|address| copy.set_alignment(address.alignment.max(original.alignment())));
        // Poison does an absent item no harm, but a call may promise that there is none.
        if mask.is_some() && is_harmless && copy.as_call().is_some() {
            copy.drop_promises();
        }
        self.set(*original, item, *copy);
        if let Some(after) = after {
            builder.jump(after);
            builder.go_to(after);
        }
    }

    fn near_anchor(&mut self, access: Instruction<'m>, address: &Address) -> Option<Value<'m>> {
        let loops = self.body.loops();
        let (pointer, item, distance) = self.anchors.iter().find_map(|(anchor, item, known)| {
            let distance = address.distance_from(known)?;
            let is_earlier = *anchor == access || loops.dominates(*anchor, access);
            // After an item has left a loop, the others' turns may overwrite its copies.
            let is_kept = loops.around(anchor.block()).is_none_or(|own| own.contains(access.block()));
            let pointer = anchor.address().filter(|own| Some(own.ty()) == access.address().map(Value::ty))?;
            (is_earlier && is_kept).then_some((pointer, *item, distance))
        })?;
        Some(self.builder.offset(self.get(pointer, item), distance))
    }

    fn variable(&mut self, value: Value<'m>, item: Item) -> Value<'m> {
        *self.variables.entry((value, item)).or_insert_with(|| self.builder.stack_slot(value.ty()))
    }
}

//! Tests of a coordinate against a bound, which come out the same for all the items of nearly every thread.
//!
//! They are worked out at the start. A thread whose items agree on them all needs no masks for them.

use std::collections::HashMap;

use super::body::Body;
use super::items::{Dimensions, Item};
use super::variation::Variation;
use crate::analysis::index::{Atom, Form};
use crate::analysis::reachable;
use crate::calls::Role;
use crate::llvm::{Builder, Comparison, Instruction, Opcode, Value};
use crate::passes::transformations::remap::logical::Marker;

/// The tests that branches depend on. Each depends on the thread only through its coordinates.
pub(super) fn likely<'m>(body: &Body<'_, 'm>, variation: &Variation<'m>) -> Vec<Instruction<'m>> {
    let differs = |value: &Value<'m>| variation.get(*value) != Dimensions::NONE;
    let is_logic = |value: Value<'m>| [Opcode::And, Opcode::Or, Opcode::Xor, Opcode::Select].map(|op| value.is(op));
    let parts = |value: Value<'m>| {
        value.operands().filter(move |part| is_logic(value).contains(&true) && part.ty().integer_bits() == Some(1))
    };
    let is_polynomial = |test: Instruction<'m>| {
        let sides = Vec::from_iter(test.operands().map(|side| body.logical.index().form(side, test)));
        sides.iter().flat_map(Form::atoms).all(|atom| !matches!(atom, Atom::Opaque(value) if differs(value)))
    };
    // A block's other tests may be mixed with ones of the thread, which would then put masks on warp operations.
    let blocks = if body.is_block() { &body.blocks[..1] } else { &body.blocks };
    let conditions = blocks.iter().filter_map(|block| block.terminator().condition());
    let tests = reachable(conditions, parts).filter(|found| found.is(Opcode::ICmp) && differs(found));
    tests.filter_map(Value::as_instruction).filter(|&test| is_known_early(body, test) && is_polynomial(test)).collect()
}

fn is_known_early<'m>(body: &Body<'_, 'm>, test: Instruction<'m>) -> bool {
    reachable([test], |user| user.operands().filter_map(Value::as_instruction)).all(|found| {
        // Two copies of a `freeze` may differ.
        let is_arithmetic = found.is_pure() && found.is_speculatable() && !found.is(Opcode::Freeze);
        let is_given = body.input(*found).is_some() || Role::of(*found) == Role::ImplicitArguments;
        is_arithmetic || is_given || Marker::of(*found).is_some()
    })
}

/// Works out tests ahead of their place, and so without their flags.
pub(super) struct Check<'a, 'm> {
    pub builder: &'a Builder<'m>,
    pub variation: &'a Variation<'m>,
    /// The first item's coordinate along each dimension.
    pub first: &'a [Value<'m>],
    pub known: HashMap<(Value<'m>, Item), Value<'m>>,
}

impl<'m> Check<'_, 'm> {
    /// The first item's answer to a test, and whether it is every item's.
    pub fn answer(&mut self, test: Instruction<'m>) -> (Value<'m>, Value<'m>) {
        let (builder, mut items) = (self.builder, self.variation.copies(*test));
        let mut conditions = Vec::new();
        // A side that rises from the first item to the last, without wrapping round, crosses the other only once.
        if let Some((side, order)) = self.rising_side(test).filter(|_| items.len() > 2) {
            items.drain(1..items.len() - 1);
            conditions.push(builder.compare(order, self.value(side, items[0]), self.value(side, items[1])));
        }
        let answers = Vec::from_iter(items.into_iter().map(|item| builder.freeze(self.value(*test, item))));
        conditions.extend(answers[1..].iter().map(|&answer| builder.compare(Comparison::Equal, answer, answers[0])));
        (answers[0], builder.freeze(builder.all(conditions)))
    }

    /// The side of an ordering that is one coordinate plus what all items share, if all share the other side.
    fn rising_side(&self, test: Instruction<'m>) -> Option<(Value<'m>, Comparison)> {
        let comparison = test.comparison().filter(|comparison| !comparison.is_equality())?;
        let only_varying = |user: Value<'m>| {
            let mut varying = user.operands().filter(|&own| self.variation.get(own) != Dimensions::NONE);
            varying.next().filter(|_| varying.next().is_none())
        };
        let is_sum = |value: &Value<'m>| value.as_instruction().is_some_and(Instruction::is_addition);
        let side = only_varying(*test)?;
        let terms = std::iter::successors(Some(side), |sum| Some(*sum).filter(is_sum).and_then(only_varying));
        let last = terms.last().map(|last| if last.is(Opcode::ZExt) { last.operand(0) } else { last })?;
        let order = if comparison.is_signed() { Comparison::SignedAtMost } else { Comparison::UnsignedAtMost };
        matches!(Marker::of(last), Some(Marker::Index(_))).then_some((side, order))
    }

    fn value(&mut self, value: Value<'m>, item: Item) -> Value<'m> {
        let (Some(instruction), item) = (value.as_instruction(), self.variation.owner(value, item)) else {
            return value;
        };
        if let Some(&known) = self.known.get(&(value, item)) {
            return known;
        }
        let copy = self.variation.items.coordinate(self.builder, self.first, value, item).unwrap_or_else(|| {
            let operands = value.operands().map(|operand| self.value(operand, item)).collect();
            self.builder.speculate(instruction, operands)
        });
        *self.known.entry((value, item)).or_insert(copy)
    }
}

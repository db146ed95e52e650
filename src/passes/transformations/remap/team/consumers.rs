//! A consumer's part of one tile: the serial part of each turn, in the original order.

use std::collections::HashMap;

use super::layout::{Place, Run};
use super::pipeline::{Pipeline, STAY_ROLLED, Strip};
use super::plan::Plan;
use super::strides::Direction;
use crate::llvm::{Comparison, Instruction, Opcode, Value};
use crate::passes::rounding;
use crate::passes::transformations::loops::Copies;

/// About how many instructions the unrolled turns may have, and how many turns that may be.
const MAX_INSTRUCTIONS: u64 = 192;
const MAX_TURNS: u64 = 64;
/// How many registers hold the inputs and results of a batch of turns, which are read and written together.
const BATCH_REGISTERS: u64 = 32;

impl<'m> Pipeline<'_, 'm> {
    /// Takes many turns at a time, then a few, and then one. The variables hold what passes from one turn to the next,
    /// and what is used after the loop.
    pub fn consume(
        &self,
        strip: Strip<'m>,
        carried: &[(Instruction<'m>, Value<'m>)],
        outcomes: &HashMap<Instruction<'m>, Value<'m>>,
    ) {
        let (builder, Plan { cut, layout, .. }) = (&self.builder, self.plan);
        let size = cut.consumed.iter().filter(|found| !found.is(Opcode::Phi) && !rounding::is_fence(***found)).count();
        let most = (MAX_INSTRUCTIONS / size.max(1) as u64).clamp(1, MAX_TURNS.min(layout.turns));
        let words = |value: &Instruction<'m>| builder.module().allocation_size(value.ty()).div_ceil(4);
        let registers: u64 = cut.inputs.iter().chain(&cut.late_results).map(words).sum();
        let batch = 1 << (BATCH_REGISTERS / registers.max(2)).max(1).ilog2();
        let mut start = strip.length.ty().zero();
        for count in [1 << most.ilog2(), 1 << most.ilog2() >> 3].into_iter().filter(|&count| count > 1).chain([1]) {
            let end = self.with(Opcode::And, strip.length, !(count - 1));
            self.only_if(Some(builder.compare(Comparison::NotEqual, start, end)), || {
                builder.repeat(start, STAY_ROLLED, |turn| {
                    let mut state = Vec::from_iter(carried.iter().map(|(phi, own)| builder.load(phi.ty(), *own, 0)));
                    let take =
                        |done| self.take_turns(strip, self.with(Opcode::Add, turn, done), count.min(batch), &mut state);
                    let last =
                        Vec::from_iter((0..count).step_by(batch as usize).map(take)).pop().expect("there is a turn");
                    carried.iter().zip(state).for_each(|(&(_, variable), value)| builder.store(value, variable, 0));
                    cut.outcomes.iter().for_each(|value| builder.store(last.of(**value), outcomes[value], 0));
                    let next = self.with(Opcode::Add, turn, count);
                    (next, builder.compare(Comparison::NotEqual, next, end))
                })
            });
            start = end;
        }
    }

    /// Runs some turns from the carried values in `state`, which it updates. Returns the last turn's values.
    fn take_turns(&self, strip: Strip<'m>, first: Value<'m>, count: u64, state: &mut Vec<Value<'m>>) -> Copies<'m> {
        let (builder, Plan { cut, layout, .. }) = (&self.builder, self.plan);
        let run = Run { first: Place { row: self.thread, turn: first }, direction: Direction::Turns, length: count };
        let mut turns = Vec::from_iter((0..count).map(|_| Copies::default()));
        for &input in &cut.inputs {
            let values = layout.tile(input).load(builder, strip.buffer, run);
            turns.iter_mut().zip(values).for_each(|(copies, value)| copies.set(*input, value));
        }
        for (copies, later) in turns.iter_mut().zip(0..) {
            let number = self.number_of(strip, self.with(Opcode::Add, first, later));
            cut.body.counters().for_each(|phi| cut.body.start_counter(builder, copies, phi, number));
            cut.body.carried().zip(&*state).for_each(|(phi, &value)| copies.set(*phi, value));
            cut.body.copy(builder, self.flow, copies, cut.duties.iter().copied());
            *state = cut.body.carried().map(|phi| copies.of(cut.body.next_value(phi))).collect();
        }
        for &result in &cut.late_results {
            layout.tile(result).store(builder, strip.buffer, run, turns.iter().map(|copies| copies.of(*result)));
        }
        turns.pop().expect("there is a turn")
    }
}

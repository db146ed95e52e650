//! Says which lanes run each basic block, and how often.
//!
//! A loop is not run. Its trip count is solved from its exits, and one of its turns stands for all of them.

use super::formulas::Operator;
use super::number::Number;
use super::values::{Moment, Reader, Turn};
use crate::analysis::reachable;
use crate::calls::Axis;
use crate::llvm::{Block, Comparison, Instruction, Loop, Opcode, Value};

/// How many turns a loop is taken to have if it doubles or halves its variable.
const LEVELS: i64 = 8;

impl<'m> Reader<'_, 'm> {
    /// 1 in each lane that reaches a block, and 0 in the others.
    pub fn mask(&mut self, block: Block<'m>, moment: Moment<'m>) -> Number {
        let moment = self.within(block, moment);
        if let Some(known) = self.masks.get(&(block, moment)) {
            return known.clone();
        }
        // A cycle that is no loop leads back here.
        self.masks.insert((block, moment), 0.into());
        let (own, mut sources) = (self.loops.headed_by(block), Vec::new());
        for from in block.predecessors().into_iter().filter(|&from| own.is_none_or(|own| !own.contains(from))) {
            sources.extend((!sources.contains(&from)).then_some(from));
        }
        let start = if Some(block) == block.function().blocks().next() { self.is_thread() } else { 0.into() };
        let mask = sources.into_iter().fold(start, |sum, from| sum + self.edge(from, block, moment));
        self.masks.insert((block, moment), mask.clone());
        mask
    }

    /// How many threads a block has.
    pub fn threads(&mut self) -> Number {
        let plane = self.formulas.multiply(&self.block[0], &self.block[1]);
        self.formulas.multiply(&plane, &self.block[2])
    }

    /// 1 in each lane that goes from one block to another. Lanes leave a loop together, by its main exit.
    pub fn edge(&mut self, from: Block<'m>, to: Block<'m>, moment: Moment<'m>) -> Number {
        let own = self.loops.around(from);
        if let Some(left) = own.and_then(|own| own.outwards().take_while(|outer| !outer.contains(to)).last()) {
            return if main_exit(left) == Some(from.terminator()) {
                self.mask(left.header(), moment)
            } else {
                0.into()
            };
        }
        let (mut cases, mut rest, mut taken) = (from.terminator().cases(), self.mask(from, moment), Number::from(0));
        cases.retain(|&(_, next)| own.is_none_or(|own| own.contains(next)) && !fails(next));
        let last = cases.pop().map(|(_, next)| next);
        for (value, next) in cases {
            let Some((value, condition)) = value.zip(from.terminator().condition()) else { continue };
            let [value, mut holds] = [value, condition].map(|operand| self.number(operand, from, moment));
            if condition.ty().integer_bits() != Some(1) || value != 1.into() {
                holds = self.formulas.apply(Operator::Equal, [&holds, &value]);
            }
            let lanes = self.formulas.select(&holds, &rest, &0.into());
            taken = taken + lanes.clone() * i64::from(next == to);
            rest = rest - lanes;
        }
        taken + rest * i64::from(last == Some(to))
    }

    /// How often a warp runs a block.
    pub fn frequency(&mut self, block: Block<'m>) -> Number {
        let mask = self.mask(block, None);
        let is_reached = self.formulas.apply(Operator::Greatest, [&mask]);
        self.loops.around(block).into_iter().flat_map(Loop::outwards).fold(is_reached, |product, outer| {
            let turns = self.turns_of_warp(outer);
            self.formulas.multiply(&product, &turns)
        })
    }

    /// The turn that stands for all of a loop's.
    pub fn sampled_turn(&mut self, own: Loop<'_, 'm>) -> Number {
        let (turns, dimension) = (self.turns_of_warp(own), Axis::ALL.len() + own.outwards().count() - 1);
        self.formulas.apply(Operator::Sample, [&turns, &(dimension as i64).into()])
    }

    /// How often each lane runs a loop's header, once it has entered.
    pub fn trip_count(&mut self, own: Loop<'_, 'm>) -> Number {
        let constant = own.trip_count().map(|count| i64::from(count).into());
        if let Some(known) = constant.or_else(|| self.trips.get(&own.header()).cloned()) {
            return known;
        }
        self.trips.insert(own.header(), 1.into());
        let mut least = None;
        for exit in own.exits().filter(|exit| exit.block().successors().any(|next| !own.contains(next) && !fails(next)))
        {
            let stays_if_true = exit.block().successors().next().is_some_and(|next| own.contains(next));
            for test in exit.condition().into_iter().flat_map(tests_in) {
                let count = self.turns_until(test, stays_if_true, own);
                least = Some(least.map_or(count.clone(), |least| self.formulas.least(&least, &count)));
            }
        }
        let count = self.formulas.greatest(&least.unwrap_or_default(), &1.into());
        self.trips.insert(own.header(), count.clone());
        count
    }

    fn is_thread(&mut self) -> Number {
        let (thread, threads) = (self.thread(), self.threads());
        self.formulas.less(&thread, &threads)
    }

    /// The most turns that any lane of the warp takes.
    pub fn turns_of_warp(&mut self, own: Loop<'_, 'm>) -> Number {
        let (mask, count) = (self.mask(own.header(), None), self.trip_count(own));
        if self.formulas.varying_part(&count) == 0.into() {
            return count;
        }
        let count = self.formulas.select(&mask, &count, &0.into());
        self.formulas.apply(Operator::Greatest, [&count])
    }

    /// How many turns there are up to the one in which a test ends the loop.
    fn turns_until(&mut self, test: Value<'m>, stays_if_true: bool, own: Loop<'_, 'm>) -> Number {
        use Comparison::*;
        let Some(test) = test.as_instruction().filter(|&test| counts(test, own)) else {
            let scales = |side: Value<'_>| {
                matches!(side.opcode(), Some(Opcode::Shl | Opcode::LShr | Opcode::AShr | Opcode::Mul | Opcode::SDiv))
            };
            let is_scaled = |side: Value<'_>| scales(side) || (side.is(Opcode::Phi) && side.operands().any(scales));
            return if test.is(Opcode::ICmp) && test.operands().any(is_scaled) { LEVELS.into() } else { self.guess() };
        };
        let (block, [left, right]) = (test.block(), [0, 1].map(|index| test.operand(index)));
        let first = Some((own.header(), Turn::First));
        let gap = self.number(right, block, first) - self.number(left, block, first);
        let step = self.stride(left, block, own) - self.stride(right, block, own);
        let holds_if_equal =
            matches!(test.comparison(), Some(Equal | SignedAtLeast | SignedAtMost | UnsignedAtLeast | UnsignedAtMost));
        let sign = Number::from(1) - self.formulas.less(&step, &0.into()) * 2;
        let distance = gap + step.clone() - sign * i64::from(holds_if_equal != stays_if_true);
        self.formulas.apply(Operator::Divide, [&distance, &step]) + 1
    }
}

/// The exit that a loop is likeliest to be left by.
fn main_exit<'m>(own: Loop<'_, 'm>) -> Option<Instruction<'m>> {
    own.exits().max_by_key(|exit| {
        let is_usual = |next| !own.contains(next) && !fails(next) && own.parent().is_none_or(|up| up.contains(next));
        let mut tests = exit.condition().into_iter().flat_map(tests_in).filter_map(Value::as_instruction);
        (exit.block().successors().any(is_usual), tests.any(|test| counts(test, own)))
    })
}

/// Whether a block traps, as after a failed assertion.
fn fails(block: Block<'_>) -> bool {
    block.terminator().is(Opcode::Unreachable)
}

/// The tests that a condition joins.
fn tests_in(condition: Value<'_>) -> Vec<Value<'_>> {
    let joins = |value: &Value<'_>| {
        value.ty().integer_bits() == Some(1)
            && matches!(value.opcode(), Some(Opcode::And | Opcode::Or | Opcode::Select | Opcode::Freeze))
    };
    let parts = reachable([condition], |value| value.operands().filter(move |_| joins(&value)));
    parts.filter(|part| !joins(part) && !part.is_constant()).collect()
}

/// Whether a test compares something that a loop moves in equal steps.
fn counts<'m>(test: Instruction<'m>, own: Loop<'_, 'm>) -> bool {
    let narrow = |side: Value<'m>| if side.is(Opcode::SExt) || side.is(Opcode::ZExt) { side.operand(0) } else { side };
    test.is(Opcode::ICmp) && test.operands().any(|side| own.growth(narrow(side)).is_some())
}

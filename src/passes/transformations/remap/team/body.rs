//! One turn of a counted loop, and copies of the parts of it that some results need.

use std::collections::{HashMap, HashSet};

use super::flow::Flow;
use crate::analysis::index::{Expression, Index};
use crate::analysis::reachable;
use crate::llvm::{Block, Builder, Instruction, Loop, Opcode, Value};
use crate::passes::transformations::loops::{Copies, Counted};

/// A loop with fewer turns than this is not worth a barrier.
const MIN_TURNS: u32 = 32;
/// The most instructions that a loop may have, since each is copied a few times.
const MAX_SIZE: usize = 1_500;

/// A loop that is in no other, and whose number of turns is known on the way in.
#[derive(Clone)]
pub struct Body<'m> {
    pub counted: Counted<'m>,
    /// All but the branch that ends the turn, with each value before its uses, phis aside.
    pub instructions: Vec<Instruction<'m>>,
    /// How many turns follow the first.
    pub repeats: Value<'m>,
    /// The phis that a turn starts with, each with its first value, and its step if every turn adds the same to it.
    phis: Vec<(Instruction<'m>, Value<'m>, Option<Value<'m>>)>,
    positions: HashMap<Instruction<'m>, usize>,
    /// The blocks that can run more than once in a turn.
    repeated: HashSet<Block<'m>>,
}

/// How a loop counts, as values that are known on the way in.
pub(super) struct Counting<'m> {
    repeats: Value<'m>,
    steps: HashMap<Instruction<'m>, Value<'m>>,
}

impl<'m> Counting<'m> {
    /// Adds the code for them to a loop that has its entrance. Some of it may go into earlier loops.
    pub fn build(own: Loop<'_, 'm>) -> Option<Self> {
        let repeats = Counted::of(own).and_then(|_| own.build_repeats())?;
        Some(Self {
            repeats,
            steps: own.header().phis().filter_map(|phi| Some((phi, own.build_growth(*phi)?))).collect(),
        })
    }
}

impl<'m> Body<'m> {
    /// Reads a loop, to which no code may be added afterwards.
    pub(super) fn of(own: Loop<'_, 'm>, counting: Option<Counting<'m>>) -> Result<Self, &'static str> {
        let (counted, counting) =
            Counted::of(own).zip(counting).ok_or("its number of turns is not known when it starts")?;
        let instructions = Vec::from_iter(counted.instructions().filter(|&at| at != counted.latch.terminator()));
        if own.trip_count().is_some_and(|turns| turns < MIN_TURNS) {
            return Err("it is too short");
        } else if instructions.len() > MAX_SIZE || counted.preheader.is_on_cycle() {
            return Err("it is too complex");
        }
        let onwards = |block: Block<'m>| block.successors().filter(|&next| own.contains(next) && next != own.header());
        let is_repeated = |&block: &Block<'m>| reachable(onwards(block), onwards).any(|found| found == block);
        let first = |phi: Instruction<'m>| phi.incoming_from(counted.preheader).expect("a phi covers each way in");
        Ok(Self {
            repeats: counting.repeats,
            phis: own.header().phis().map(|phi| (phi, first(phi), counting.steps.get(&phi).copied())).collect(),
            positions: instructions.iter().copied().zip(0..).collect(),
            repeated: own.blocks().filter(is_repeated).collect(),
            counted,
            instructions,
        })
    }

    /// The number of turns in 64 bits, if it is fixed for the launch. It means nothing if the loop is not run.
    pub fn fixed_turns(&self, index: &Index<'_, 'm>) -> Option<Expression> {
        let repeats = self.repeats.as_unsigned().map(Expression::constant);
        Some(repeats.or_else(|| index.expressions.get(self.repeats))?.resized(64) + 1.into())
    }

    /// A value as one of the turn's instructions, unless it comes from outside.
    pub fn own(&self, value: Value<'m>) -> Option<Instruction<'m>> {
        value.as_instruction().filter(|found| self.positions.contains_key(found))
    }

    /// Whether an instruction is in a loop inside this one.
    pub fn is_repeated(&self, instruction: Instruction<'m>) -> bool {
        self.repeated.contains(&instruction.block())
    }

    /// Whether no turn runs `first` after `second`, given that neither is repeated.
    pub fn precedes(&self, first: Instruction<'m>, second: Instruction<'m>) -> bool {
        self.positions[&first] < self.positions[&second]
    }

    /// Whether this is one of the phis that a turn starts with.
    pub fn starts_turn(&self, instruction: Instruction<'m>) -> bool {
        instruction.is(Opcode::Phi) && instruction.block() == self.counted.header
    }

    /// Those of them that have a step.
    pub fn counters(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.phis.iter().filter(|own| own.2.is_some()).map(|own| own.0)
    }

    /// Those that only the turn before can give.
    pub fn carried(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.phis.iter().filter(|own| own.2.is_none()).map(|own| own.0)
    }

    /// What one of them is in the first turn.
    pub fn first_value(&self, phi: Instruction<'m>) -> Value<'m> {
        self.phis.iter().find(|own| own.0 == phi).expect("the turn starts with it").1
    }

    /// What each turn adds to a counter.
    pub fn step(&self, counter: Instruction<'m>) -> Value<'m> {
        self.phis.iter().find_map(|own| own.2.filter(|_| own.0 == counter)).expect("it is a counter")
    }

    /// What it is in the next turn.
    pub fn next_value(&self, phi: Instruction<'m>) -> Value<'m> {
        phi.incoming_from(self.counted.latch).expect("a phi covers each way in")
    }

    /// What an instruction needs of its own turn.
    pub fn needs(&self, flow: &Flow<'m>, instruction: Instruction<'m>) -> Vec<Instruction<'m>> {
        let all = if self.starts_turn(instruction) { Vec::new() } else { flow.needs(instruction) };
        all.into_iter().filter(|needed| self.positions.contains_key(needed)).collect()
    }

    /// Some values and all that they need of their turn, in order, but for what is given and what only that needs.
    pub fn slice(
        &self,
        flow: &Flow<'m>,
        roots: impl IntoIterator<Item = Value<'m>>,
        is_given: impl Fn(Instruction<'m>) -> bool,
    ) -> Vec<Instruction<'m>> {
        let roots = roots.into_iter().filter_map(|root| self.own(root)).filter(|&root| !is_given(root));
        let needs = |found| self.needs(flow, found).into_iter().filter(|&needed| !is_given(needed));
        let mut slice = Vec::from_iter(reachable(roots, needs));
        slice.sort_by_key(|found| self.positions[found]);
        slice
    }

    /// Gives a counter its value in the turn with this number. `copies` has its first value and its step.
    pub fn start_counter(&self, builder: &Builder<'m>, copies: &mut Copies<'m>, phi: Instruction<'m>, turn: Value<'m>) {
        let (first, step) = (copies.of(self.first_value(phi)), copies.of(self.step(phi)));
        let gain = builder.binary(Opcode::Mul, step, builder.reinterpret(turn, step.ty()));
        let value = match phi.ty().is_pointer() {
            true => builder.advance(first, gain),
            false => builder.binary(Opcode::Add, first, gain),
        };
        copies.set(*phi, value);
    }

    /// Copies what some values need of a turn and `copies` lacks. It must have the phis that the turn starts with.
    /// A branch that decides none of it is left out. A copy may not dominate the builder's new place.
    pub fn copy(
        &self,
        builder: &Builder<'m>,
        flow: &Flow<'m>,
        copies: &mut Copies<'m>,
        roots: impl IntoIterator<Item = Value<'m>>,
    ) {
        let slice = self.slice(flow, roots, |found| copies.has(*found));
        if is_straight(&slice) {
            return slice.into_iter().for_each(|instruction| copy_one(builder, copies, instruction));
        }
        let (&Counted { header, latch, .. }, mut phis) = (&self.counted, Vec::new());
        let onwards = |block: Block<'m>| match slice.contains(&block.terminator()) {
            true => block.successors().collect(),
            false => Vec::from_iter(flow.control.rejoin(block).filter(|_| block != latch)),
        };
        let new: HashMap<_, _> = reachable([header], onwards).map(|block| (block, builder.new_block())).collect();
        builder.jump(new[&header]);
        for &block in self.counted.blocks.iter().filter(|block| new.contains_key(block)) {
            builder.go_to(new[&block]);
            for &instruction in slice.iter().filter(|found| found.block() == block) {
                if instruction.is(Opcode::Phi) {
                    phis.push((instruction, builder.phi(instruction.ty())));
                    copies.set(*instruction, *phis[phis.len() - 1].1);
                } else if instruction == block.terminator() {
                    let target = |operand| block.successors().find(|next| next.value() == operand);
                    let copied = |operand| target(operand).map_or(copies.of(operand), |next| new[&next].value());
                    builder.copy(instruction, instruction.operands().map(copied));
                } else {
                    copy_one(builder, copies, instruction);
                }
            }
            if block != latch && !slice.contains(&block.terminator()) {
                builder.jump(new[&onwards(block)[0]]);
            }
        }
        for (old, phi) in phis {
            old.incoming().into_iter().for_each(|(value, from)| phi.add_incoming(copies.of(value), new[&from]));
        }
        builder.go_to(new[&latch]);
    }
}

/// Whether all of a slice runs exactly once in each turn, with no branch.
pub(super) fn is_straight(slice: &[Instruction<'_>]) -> bool {
    slice.iter().all(|&found| found != found.block().terminator())
}

/// An inlined function's alias scopes hold for one call, and so not between copies.
fn copy_one<'m>(builder: &Builder<'m>, copies: &mut Copies<'m>, instruction: Instruction<'m>) {
    let copy = copies.make(builder, instruction);
    ["alias.scope", "noalias"].into_iter().for_each(|name| copy.remove_metadata(name));
}

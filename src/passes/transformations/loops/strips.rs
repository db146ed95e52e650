//! Runs a counted loop as a sequence of shorter runs, each of which is a copy of the loop.

use std::collections::HashMap;

use crate::llvm::{Block, Builder, Comparison, Instruction, Loop, Module, Opcode, Value};

/// What was made in the place of each value and block.
#[derive(Default)]
pub struct Copies<'m>(HashMap<Value<'m>, Value<'m>>);

impl<'m> Copies<'m> {
    /// The copy of a value, or the value itself if it comes from outside.
    pub fn of(&self, value: Value<'m>) -> Value<'m> {
        self.0.get(&value).copied().unwrap_or(value)
    }

    pub fn has(&self, value: Value<'m>) -> bool {
        self.0.contains_key(&value)
    }

    pub fn set(&mut self, old: Value<'m>, new: Value<'m>) {
        self.0.insert(old, new);
    }

    /// Copies an instruction, with the copies of its operands.
    pub fn make(&mut self, builder: &Builder<'m>, instruction: Instruction<'m>) -> Instruction<'m> {
        let copy = builder.copy(instruction, instruction.operands().map(|operand| self.of(operand)));
        self.set(instruction.value(), copy.value());
        copy
    }
}

/// A loop in canonical form that leaves only at its end, after a number of iterations that is known on the way in.
#[derive(Clone)]
pub struct Counted<'m> {
    pub header: Block<'m>,
    /// In an order where each value comes before its uses, phis aside.
    pub blocks: Vec<Block<'m>>,
    pub preheader: Block<'m>,
    pub latch: Block<'m>,
    exit: Block<'m>,
}

impl<'m> Counted<'m> {
    pub fn of(items: Loop<'_, 'm>) -> Option<Self> {
        let [last] = items.exits().collect::<Vec<_>>()[..] else { return None };
        let (header, latch) = (items.header(), last.block());
        let [preheader] = Vec::from_iter(header.predecessors().into_iter().filter(|&block| block != latch))[..] else {
            return None;
        };
        let exit = latch.successors().find(|&next| next != header)?;
        let is_plain = |found: Instruction<'m>| {
            !found.is(Opcode::Alloca)
                && !found.is(Opcode::Invoke)
                && !found.as_call().is_some_and(|call| call.site().is_some_and(|site| site.is_callback()))
        };
        let is_simple = last.is(Opcode::Br)
            && !items.contains(preheader)
            && !items.contains(exit)
            && items.instructions().all(is_plain);
        is_simple.then(|| Self { header, blocks: items.blocks().collect(), preheader, latch, exit })
    }

    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'m>> {
        self.blocks.iter().flat_map(|block| block.instructions())
    }
}

/// How one run differs from the loop that it copies.
pub(super) trait Changes<'m> {
    /// Builds what stands for an instruction in the run's iteration number `turn`, if not a copy.
    fn replace(&self, _builder: &Builder<'m>, _instruction: Instruction<'m>, _turn: Value<'m>) -> Option<Value<'m>> {
        None
    }

    /// The block that stands for this one, if this one is left out.
    fn bypass(&self, _block: Block<'m>) -> Option<Block<'m>> {
        None
    }

    /// Whether the run is to be vectorised and unrolled as the user asked of the loop.
    fn keeps_hints(&self) -> bool {
        false
    }
}

/// A run that is a plain copy.
pub(super) struct Unchanged;

impl Changes<'_> for Unchanged {}

/// The loop that chooses each run.
pub(super) struct Strips<'a, 'm> {
    counted: &'a Counted<'m>,
    /// It starts where the next run is chosen.
    pub builder: Builder<'m>,
    /// What each phi of the loop's header is in the run's first iteration.
    pub starts: Vec<(Instruction<'m>, Instruction<'m>)>,
    /// How many iterations remain, as an `i64` above 0.
    pub left: Instruction<'m>,
    /// The block that leads here first.
    pub entry: Block<'m>,
    chooser: Block<'m>,
}

impl<'a, 'm> Strips<'a, 'm> {
    /// The loop stays as it is for when `condition` fails or there are fewer than `at_least` iterations, which is above 0.
    pub fn new(
        device: &'m Module,
        counted: &'a Counted<'m>,
        repeats: Value<'m>,
        at_least: u64,
        condition: Value<'m>,
    ) -> Self {
        let (old_jump, context) = (counted.preheader.terminator(), device.context());
        let builder = device.before(old_jump);
        let count = builder.binary(Opcode::Add, builder.reinterpret(repeats, context.integer(64)), context.i64(1));
        let is_long = builder.compare(Comparison::UnsignedAtLeast, count, context.i64(at_least));
        let chooser = builder.new_block();
        builder.branch(builder.all([condition, is_long]), chooser, counted.header);
        device.erase(old_jump);

        builder.go_to(chooser);
        let start = |first: Value<'m>| {
            let phi = builder.phi(first.ty());
            phi.add_incoming(first, counted.preheader);
            phi
        };
        let starts = counted
            .header
            .phis()
            .map(|phi| (phi, start(phi.incoming_from(counted.preheader).expect("a phi covers each way in"))))
            .collect();
        Self { counted, left: start(count), starts, builder, entry: counted.preheader, chooser }
    }

    /// Ends the builder's block with a run of `length` iterations, which is from 1 to [`Self::left`].
    /// Returns the block that goes on to choose the next run.
    pub fn run(&self, length: Value<'m>, changes: &impl Changes<'m>) -> Block<'m> {
        let (Self { counted, builder, .. }, context) = (self, self.builder.context());
        let (before, mut copies) = (builder.block(), Copies::default());
        let kept: Vec<_> = counted.blocks.iter().copied().filter(|&block| changes.bypass(block).is_none()).collect();
        let new: HashMap<_, _> = kept.iter().map(|&block| (block, builder.new_block())).collect();
        counted
            .blocks
            .iter()
            .for_each(|&block| copies.set(block.value(), new[&changes.bypass(block).unwrap_or(block)].value()));
        builder.jump(new[&counted.header]);
        builder.go_to(new[&counted.header]);
        let (turn, mut phis) = (builder.phi(length.ty()), Vec::new());

        for &block in &kept {
            builder.go_to(new[&block]);
            for instruction in block.instructions().filter(|&found| found != counted.latch.terminator()) {
                match changes.replace(builder, instruction, turn.value()) {
                    Some(replacement) => copies.set(instruction.value(), replacement),
                    None if instruction.is(Opcode::Phi) => {
                        phis.push((instruction, builder.phi(instruction.ty())));
                        copies.set(instruction.value(), phis[phis.len() - 1].1.value());
                    }
                    None => drop(copies.make(builder, instruction)),
                }
            }
        }
        for &(old, phi) in &phis {
            for (value, from) in old.incoming() {
                match self.starts.iter().find(|start| start.0 == old).filter(|_| from == counted.preheader) {
                    Some((_, start)) => phi.add_incoming(start.value(), before),
                    None => phi.add_incoming(copies.of(value), new[&from]),
                }
            }
        }

        let (latch, after) = (new[&counted.latch], builder.new_block());
        builder.go_to(latch);
        let next_turn = builder.binary(Opcode::Add, turn.value(), context.i64(1));
        let back = builder.branch(builder.compare(Comparison::Equal, next_turn, length), after, new[&counted.header]);
        if let Some(hints) = counted.latch.terminator().metadata("llvm.loop").filter(|_| changes.keeps_hints()) {
            back.set_metadata("llvm.loop", hints);
        }
        turn.add_incoming(context.i64(0), before);
        turn.add_incoming(next_turn, latch);
        self.go_on(after, length, &copies);
        after
    }

    /// Leaves the loop after a run if nothing is left, or else chooses the next.
    fn go_on(&self, after: Block<'m>, length: Value<'m>, copies: &Copies<'m>) {
        let Self { counted, builder, .. } = self;
        builder.go_to(after);
        let left = builder.binary(Opcode::Sub, self.left.value(), length);
        builder.branch(builder.compare(Comparison::Equal, left, left.ty().zero()), counted.exit, self.chooser);
        self.left.add_incoming(left, after);
        for (old, phi) in self.starts.iter().copied().chain(counted.exit.phis().map(|phi| (phi, phi))) {
            phi.add_incoming(copies.of(old.incoming_from(counted.latch).expect("a phi covers each way in")), after);
        }
    }
}

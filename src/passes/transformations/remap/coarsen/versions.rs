//! Replaces a kernel's body with two versions of it: one for a thread whose items [agree](super::agreement), and one
//! for a thread at an edge.

use std::collections::HashMap;

use super::agreement::{self, Check};
use super::body::Body;
use super::copies::Copies;
use super::items::Items;
use super::jam;
use super::line::Stop;
use super::variation::Variation;
use crate::analysis::reachable;
use crate::calls::Role;
use crate::llvm::{Block, Builder, Comparison, Instruction, Metadata, Opcode, Value};

/// How many items a thread at an edge runs at a time, if they are short. More would be slow to compile.
const ITEMS_AT_EDGE: u32 = 4;

/// How a body runs for some items.
pub(super) struct Versions<'m> {
    /// The tests that the main version takes to be the same for all items.
    pub agreed: Vec<Instruction<'m>>,
    pub main: Variation<'m>,
    /// With nothing taken to be the same.
    pub general: Variation<'m>,
}

impl<'m> Versions<'m> {
    pub fn of(body: &Body<'_, 'm>, items: &Items) -> Self {
        let general = Variation::of(body, items.clone(), &[]);
        // Threads that wait for each other must all run one version.
        let may_choose = body.is_block() || body.collectives().next().is_none();
        let agreed = if may_choose { agreement::likely(body, &general) } else { Vec::new() };
        Self { main: Variation::of(body, items.clone(), &agreed), agreed, general }
    }

    /// Why logical blocks cannot share a physical one, if they cannot.
    ///
    /// They share a barrier only if each item is at it or has returned. A warp operation stays each item's own, so all
    /// the lanes must be at the same item's: no item may be absent, unless its whole block is.
    pub fn obstacle(&self, body: &Body<'_, 'm>) -> Option<&'static str> {
        let has_returned = |&position: &usize| {
            let mut onwards = reachable([self.general.line.stops[position].block], Block::successors);
            onwards.all(|block| block.instructions().count() == 1 && block.successors().count() <= 1)
        };
        body.collectives().find_map(|call| match Role::of(call.value()) {
            Role::BlockBarrier if self.general.line.stop(call.block()).waiting.iter().all(has_returned) => None,
            Role::BlockBarrier => Some("its blocks may reach different barriers"),
            _ => self
                .main
                .line
                .stop(call.block())
                .is_masked()
                .then_some("its blocks may reach different warp operations"),
        })
    }

    /// Builds the whole kernel from the builder's block, given the first item's coordinates.
    pub fn build(&self, builder: &Builder<'m>, body: &Body<'_, 'm>, first: &[Value<'m>]) {
        let mut main = Copies::new(builder, body, &self.main, first.to_vec());
        if !self.agreed.is_empty() {
            let mut check = Check { builder, variation: &self.general, first, known: HashMap::new() };
            let (answers, are_agreed): (Vec<_>, Vec<_>) = self.agreed.iter().map(|&test| check.answer(test)).unzip();
            main.agreed.extend(self.agreed.iter().copied().zip(answers));
            let (within, at_edge) = (builder.new_block(), builder.new_block());
            builder.branch(builder.all(are_agreed), within, at_edge);
            builder.go_to(at_edge);
            self.build_edge(builder, body, first);
            builder.leave();
            builder.go_to(within);
        }
        jam::run(main, true);
        builder.leave();
    }

    fn build_edge(&self, builder: &Builder<'m>, body: &Body<'_, 'm>, first: &[Value<'m>]) {
        let (items, i32) = (&self.general.items, |number| builder.context().i32(number));
        let is_long = |stop: &Stop<'m>| !stop.is_masked() && body.loops().around(stop.block).is_some();
        let part = items.part(ITEMS_AT_EDGE);
        if part == *items || body.is_block() || self.main.line.stops.iter().any(is_long) {
            return jam::run(Copies::new(builder, body, &self.general, first.to_vec()), false);
        }

        let (before, again, after) = (builder.block(), builder.new_block(), builder.new_block());
        builder.jump(again);
        builder.go_to(again);
        let (round, mut rounds, mut moved) = (builder.phi(i32(0).ty()), 1, Vec::new());
        for ((whole, side), &start) in items.0.iter().zip(&part.0).zip(first) {
            let parts = whole.items / side.items;
            let place = builder.binary(Opcode::URem, builder.binary(Opcode::UDiv, *round, i32(rounds)), i32(parts));
            let offset = builder.binary(Opcode::Mul, place, i32(side.items * side.between_items()));
            moved.push(builder.binary(Opcode::Add, start, offset));
            rounds *= parts;
        }
        jam::run(Copies::new(builder, body, &Variation::of(body, part, &[]), moved), false);
        let next = builder.binary(Opcode::Add, *round, i32(1));
        round.add_incoming(i32(0), before);
        round.add_incoming(next, builder.block());
        let repeat = builder.branch(builder.compare(Comparison::Equal, next, i32(rounds)), after, again);
        repeat.set_metadata("llvm.loop", Metadata::loop_hint(builder.context(), "llvm.loop.unroll.disable"));
        builder.go_to(after);
    }
}

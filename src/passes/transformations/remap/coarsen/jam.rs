//! Builds the code that runs a body for several items at once, with the branches of its [line](super::line).

use std::collections::HashMap;

use super::copies::{Copies, Mask};
use super::items::{Dimensions, Item};
use crate::llvm::{Block, Comparison, Instruction, Opcode, Value};

const LOOP_HINTS: &str = "llvm.loop";

struct Jam<'a, 'm> {
    copies: Copies<'a, 'm>,
    /// The new block for each stop.
    starts: Vec<Block<'m>>,
    /// For each masked stop and each item, a variable that says whether the item is on its way there.
    arrivals: Vec<Vec<Value<'m>>>,
    /// The variable for the value that an item brings to a phi.
    brought: HashMap<(Instruction<'m>, Item), Value<'m>>,
}

/// Runs the body from the builder's block, and leaves the builder where it has returned. If `favours_width`, a masked
/// block with wide accesses gets a second copy, for when all items are there. One with a barrier does not, since a
/// block's threads must all wait at the same one.
pub(super) fn run(copies: Copies<'_, '_>, favours_width: bool) {
    let (builder, variation) = (copies.builder, copies.variation);
    let no = builder.context().boolean(false);
    let new_flag = |_| Some(builder.stack_slot(no.ty())).inspect(|&flag| builder.store(no, flag, 0));
    let stops = &variation.line.stops;
    let arrivals = stops.iter().map(|stop| variation.items.all().filter(|_| stop.is_masked()).flat_map(new_flag));
    let arrivals = arrivals.map(Vec::from_iter).collect();
    let (starts, done) = (Vec::from_iter(stops.iter().map(|_| builder.new_block())), builder.new_block());
    builder.jump(starts[0]);

    let mut jam = Jam { copies, starts, arrivals, brought: HashMap::new() };
    for (position, stop) in stops.iter().enumerate() {
        builder.go_to(jam.starts[position]);
        jam.take_phis(stop.block);
        let mask = stop.is_masked().then(|| jam.enter(position));
        jam.run_block(stop.block, mask.as_deref(), favours_width);
        match stop.block.terminator().is(Opcode::Ret) {
            true => builder.jump(done),
            false if variation.of_branch(stop.block) == Dimensions::NONE => jam.branch(position, mask.as_deref()),
            false => jam.part(position, mask.as_deref()),
        }
    }
    builder.go_to(done);
}

impl<'m> Jam<'_, 'm> {
    /// Takes in the items that are on their way to a masked stop, or passes it by if there are none.
    fn enter(&self, position: usize) -> Vec<Value<'m>> {
        let (builder, line) = (self.copies.builder, &self.copies.variation.line);
        let no = builder.context().boolean(false);
        let mask = Vec::from_iter(self.arrivals[position].iter().map(|&flag| builder.load(no.ty(), flag, 0)));
        self.arrivals[position].iter().for_each(|&flag| builder.store(no, flag, 0));
        if let Some(next) = line.next(position, &[]).filter(|_| line.stops[position].may_be_empty) {
            builder.continue_if(self.copies.any(&mask, 0, Dimensions::NONE), self.starts[next]);
        }
        mask
    }

    /// What was brought is then forgotten, or it would seem to be live round a loop.
    fn take_phis(&mut self, block: Block<'m>) {
        let builder = self.copies.builder;
        for phi in block.phis() {
            for item in self.copies.variation.copies(*phi) {
                let variable = self.brought(phi, item);
                self.copies.set(*phi, item, builder.load(phi.ty(), variable, 0));
                builder.store(phi.ty().poison(), variable, 0);
            }
        }
    }

    fn run_block(&mut self, block: Block<'m>, mask: Mask<'_, 'm>, favours_width: bool) {
        let builder = self.copies.builder;
        let Some(here) = mask else { return self.run_for_all(block) };
        let (anchors, some_are_absent, after) = (self.copies.anchors.len(), builder.new_block(), builder.new_block());
        let may_copy = favours_width && self.copies.body.collectives().all(|call| call.block() != block);
        if may_copy && block.instructions().any(|access| self.copies.sums.is_wide(access)) {
            builder.continue_if(builder.all(here.iter().copied()), some_are_absent);
            self.run_for_all(block);
            self.copies.anchors.truncate(anchors);
            builder.jump(after);
        } else {
            builder.jump(some_are_absent);
        }
        builder.go_to(some_are_absent);
        self.copies.copy_block(block, mask);
        builder.jump(after);
        builder.go_to(after);
    }

    fn run_for_all(&mut self, block: Block<'m>) {
        self.copies.copy_block(block, None);
        // LLVM would merge the last store with a masked version's, and so split the wide store that it is part of.
        if block.instructions().any(|store| store.is(Opcode::Store) && self.copies.sums.is_wide(store)) {
            self.copies.builder.call("llvm.sideeffect", self.copies.builder.context().void(), &[]);
        }
    }

    /// Ends a block from which all its items go the same way.
    fn branch(&mut self, position: usize, mask: Mask<'_, 'm>) {
        let (builder, line) = (self.copies.builder, &self.copies.variation.line);
        let block = line.stops[position].block;
        let edges = Vec::from_iter(line.targets(block).into_iter().map(|target| (target, builder.new_block())));
        let new_operand = |old: Value<'m>| {
            let edge = edges.iter().find(|(target, _)| line.stops[*target].block.value() == old);
            edge.map_or_else(|| self.copies.get(old, 0), |(_, edge)| edge.value())
        };
        let operands = Vec::from_iter(block.terminator().operands().map(new_operand));
        builder.copy(block.terminator(), operands).remove_metadata(LOOP_HINTS);
        for (target, edge) in edges {
            builder.go_to(edge);
            self.send(block, target, mask);
            self.go_on(position, &[target]);
        }
    }

    /// Ends a block at which its items may part.
    fn part(&mut self, position: usize, mask: Mask<'_, 'm>) {
        let (builder, variation) = (self.copies.builder, self.copies.variation);
        let (block, no) = (variation.line.stops[position].block, builder.context().boolean(false));
        let tested = block.terminator().condition().expect("items part at a condition");
        let everyone = || variation.items.all().map(|_| builder.context().boolean(true)).collect();
        let mut staying = mask.map_or_else(everyone, <[_]>::to_vec);
        for (case, next) in block.terminator().cases() {
            let mut going = staying.clone();
            for (item, case) in variation.items.all().filter_map(|item| Some((item, case?))) {
                let matches = builder.compare(Comparison::Equal, self.copies.get(tested, item), case);
                // An item that is not here may hold poison, which `select` keeps out and `and` would not.
                going[item] = builder.select(staying[item], matches, no);
                staying[item] = builder.binary(Opcode::Xor, staying[item], going[item]);
            }
            self.send(block, variation.line.position(next), Some(&going));
        }
        self.go_on(position, &variation.line.targets(block));
    }

    /// Sends items along an edge, with their values for the phis there.
    fn send(&mut self, from: Block<'m>, target: usize, going: Mask<'_, 'm>) {
        let (builder, variation) = (self.copies.builder, self.copies.variation);
        let (stop, yes) = (&variation.line.stops[target], builder.context().boolean(true));
        for (item, &flag) in self.arrivals[target].iter().enumerate() {
            let goes = going.map_or(yes, |going| going[item]);
            builder.store(builder.binary(Opcode::Or, builder.load(yes.ty(), flag, 0), goes), flag, 0);
        }
        for phi in stop.block.phis() {
            for item in variation.copies(*phi) {
                let mut value = self.copies.get(phi.incoming_from(from).expect("a phi covers each way in"), item);
                let variable = self.brought(phi, item);
                if let Some(going) = going.filter(|_| stop.joins != Dimensions::NONE) {
                    let goes = self.copies.any(going, item, variation.get(*phi));
                    value = builder.select(goes, value, builder.load(phi.ty(), variable, 0));
                }
                builder.store(value, variable, 0);
            }
        }
    }

    fn go_on(&self, position: usize, targets: &[usize]) {
        let (builder, line) = (self.copies.builder, &self.copies.variation.line);
        let next = line.next(position, targets).expect("there is a target");
        builder.jump(self.starts[next]);
        if let Some(hints) = line.stops[position].block.terminator().metadata(LOOP_HINTS).filter(|_| next <= position) {
            builder.block().terminator().set_metadata(LOOP_HINTS, hints);
        }
    }

    fn brought(&mut self, phi: Instruction<'m>, item: Item) -> Value<'m> {
        *self.brought.entry((phi, item)).or_insert_with(|| self.copies.builder.stack_slot(phi.ty()))
    }
}

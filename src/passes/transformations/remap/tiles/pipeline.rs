//! Builds the loop over the tiles. While a block computes from one pair of tiles, it loads the next.

use std::collections::HashMap;

use super::plan::{Operand, Plan};
use super::recipe::Sample;
use super::{SIDE, pitch};
use crate::calls::Extremum;
use crate::llvm::{Builder, Comparison, Instruction, Opcode, Value};
use crate::passes::mapping::{Dimension, Mapping};
use crate::passes::transformations::loops::Copies;
use crate::passes::transformations::remap::gpu::Gpu;
use crate::passes::transformations::remap::logical::Marker;
use crate::passes::transformations::remap::placement::Placement;

/// Writes one loop's pipeline, from a place that all of a block's threads reach.
pub(super) struct Pipeline<'a, 'm> {
    builder: &'a Builder<'m>,
    plan: &'a Plan<'a, 'm>,
    mapping: &'a Mapping,
    gpu: &'static Gpu,
    /// Each operand's two tiles, one after the other. A tile has a row for each turn.
    tiles: Vec<Value<'m>>,
}

/// The copies of one operand that a thread puts in a tile.
type Share<'a, 'm> = Vec<Sample<'a, 'm>>;

impl<'a, 'm> Pipeline<'a, 'm> {
    pub fn new(builder: &'a Builder<'m>, plan: &'a Plan<'a, 'm>, mapping: &'a Mapping, gpu: &'static Gpu) -> Self {
        let mut pipeline = Self { builder, plan, mapping, gpu, tiles: Vec::new() };
        for operand in &plan.operands {
            let bytes = builder.context().integer(8).array(2 * SIDE as usize * pipeline.pitch(operand) as usize);
            pipeline.tiles.push(gpu.shared_variable(builder.module(), bytes));
        }
        pipeline
    }

    /// Returns a variable for each of the loop's results.
    pub fn build(&self) -> HashMap<Instruction<'m>, Value<'m>> {
        let (builder, body, zero) = (self.builder, self.plan.recipes.body, self.builder.context().i32(0));
        let variable = |value: Instruction<'m>| (value, builder.stack_slot(value.ty()));
        let (carried, results) = (
            Vec::from_iter(body.carried().map(variable)),
            Vec::from_iter(self.plan.results.iter().copied().map(variable)),
        );
        let end = builder.new_block();
        builder.continue_if(self.has_entrant(), end);
        let mut own = self.sample(&[], zero);
        for &(phi, variable) in &carried {
            builder.store(own.of(builder, body.first_value(phi)), variable, 0);
        }
        let repeats = own.of(builder, body.repeats);
        let repeats = builder.resize(repeats, repeats.ty().integer_bits().unwrap_or(0).max(32), false);
        let number = |number: u32| repeats.ty().constant(number.into());
        let last_turn = |left| match repeats.as_unsigned() {
            Some(repeats) if repeats % u64::from(SIDE) == u64::from(SIDE) - 1 => number(SIDE - 1),
            _ => self.lesser(left, number(SIDE - 1)),
        };

        self.fill(self.fetch(number(0), 0, repeats), zero);
        builder.repeat(number(0), "llvm.loop.unroll.disable", |start| {
            let left = builder.binary(Opcode::Sub, repeats, start);
            let side = builder.binary(Opcode::And, builder.reinterpret(start, zero.ty()), self.i32(SIDE));
            let (next, last) = (self.fetch(start, SIDE, left), builder.reinterpret(last_turn(left), zero.ty()));
            builder.repeat(zero, "llvm.loop.unroll.enable", |step| {
                let mut own =
                    self.sample(&[], builder.binary(Opcode::Add, start, builder.reinterpret(step, start.ty())));
                self.read(&mut own, builder.binary(Opcode::Add, side, step));
                carried.iter().for_each(|&(phi, variable)| own.copies.set(*phi, builder.load(phi.ty(), variable, 0)));
                let outputs = carried.iter().map(|&(phi, variable)| (body.next_value(phi), variable));
                for (value, variable) in outputs.chain(results.iter().map(|&(result, variable)| (*result, variable))) {
                    builder.store(own.of(builder, value), variable, 0);
                }
                (builder.binary(Opcode::Add, step, self.i32(1)), builder.compare(Comparison::NotEqual, step, last))
            });
            self.fill(next, builder.binary(Opcode::Xor, side, self.i32(SIDE)));
            let goes_on = builder.compare(Comparison::UnsignedAtLeast, left, number(SIDE));
            (builder.binary(Opcode::Add, start, number(SIDE)), goes_on)
        });
        builder.jump(end);
        builder.go_to(end);
        results.into_iter().collect()
    }

    /// Whether any of the block's points runs the loop. The test is linear, so one of the corners then does.
    fn has_entrant(&self) -> Value<'m> {
        let (builder, placement) = (self.builder, Placement::new(self.builder, self.mapping));
        let Some((test, outcome)) = self.plan.entrants.diagonal else { return builder.context().boolean(true) };
        let passes = |corner: u32| {
            let place = |(position, &dimension): (u32, &Dimension)| {
                let across = (corner >> position & 1) * (dimension.span() - 1);
                (dimension, builder.binary(Opcode::Add, placement.corner(dimension), self.i32(across)))
            };
            let places = Vec::from_iter((0..).zip(&self.mapping.dimensions).map(place));
            let found = self.sample(&places, self.i32(0)).of(builder, *test);
            builder.compare(Comparison::Equal, found, builder.context().boolean(outcome))
        };
        (1..4).map(passes).fold(passes(0), |any, next| builder.binary(Opcode::Or, any, next))
    }

    /// Starts the thread's loads for the tiles that begin `ahead` turns after `start`. A turn that is more than `left`
    /// after it does not exist, so the last one stands in.
    fn fetch(&self, start: Value<'m>, ahead: u32, left: Value<'m>) -> Vec<Share<'a, 'm>> {
        let (builder, placement) = (self.builder, Placement::new(self.builder, self.mapping));
        let share = |operand: &Operand<'m>| {
            let (dimension, (row, position)) = (self.mapping.dimensions[operand.dimension], self.duty(operand));
            let later = builder.reinterpret(builder.binary(Opcode::Add, row, self.i32(ahead)), start.ty());
            let turn = builder.binary(Opcode::Add, start, self.lesser(later, left));
            let first = builder.binary(Opcode::Add, placement.corner(dimension), position);
            Vec::from_iter((0..dimension.items).map(|item| {
                let coordinate = builder.binary(Opcode::Add, first, self.i32(item * dimension.threads));
                let mut sample = self.sample(&[(dimension, coordinate)], turn);
                operand.loads.iter().for_each(|load| _ = sample.of(builder, **load));
                sample
            }))
        };
        self.plan.operands.iter().map(share).collect()
    }

    /// Finishes what was fetched, and puts it in the tiles that start at a row. Then all threads wait.
    fn fill(&self, shares: Vec<Share<'a, 'm>>, side: Value<'m>) {
        for (index, (operand, share)) in self.plan.operands.iter().zip(shares).enumerate() {
            let (row, position) = self.duty(operand);
            let values = Vec::from_iter(share.into_iter().map(|mut sample| sample.of(self.builder, *operand.value)));
            for (item, value) in (0..).zip(values) {
                let place = self.place(index, self.builder.binary(Opcode::Add, side, row), position, self.i32(item));
                self.builder.store_aligned(value, place, self.size(operand));
            }
        }
        self.gpu.barrier(self.builder);
    }

    /// Takes a logical thread's operands from one row of the tiles.
    fn read(&self, own: &mut Sample<'a, 'm>, row: Value<'m>) {
        let (builder, placement) = (self.builder, Placement::new(self.builder, self.mapping));
        for (index, operand) in self.plan.operands.iter().enumerate() {
            let dimension = self.mapping.dimensions[operand.dimension];
            let position = placement.position(dimension);
            let offset = builder.binary(
                Opcode::Sub,
                Marker::Index(dimension.axis).read(builder),
                placement.coordinate(dimension, 0),
            );
            let place =
                self.place(index, row, position, builder.binary(Opcode::UDiv, offset, self.i32(dimension.threads)));
            own.copies.set(*operand.value, builder.aligned_load(operand.value.ty(), place));
        }
    }

    /// The row of an operand's tile that this thread fills, and the position whose items it puts there. Neighbouring
    /// threads then load from neighbouring addresses.
    fn duty(&self, operand: &Operand<'m>) -> (Value<'m>, Value<'m>) {
        let placement = Placement::new(self.builder, self.mapping);
        let [fast, slow] = [0, 1].map(|dimension| placement.position(self.mapping.dimensions[dimension]));
        if operand.follows_turns { (fast, slow) } else { (slow, fast) }
    }

    /// One position's items lie side by side, so that they move in one access.
    fn place(&self, index: usize, row: Value<'m>, position: Value<'m>, item: Value<'m>) -> Value<'m> {
        let (builder, operand) = (self.builder, &self.plan.operands[index]);
        let (size, items) = (self.size(operand) as u32, self.mapping.dimensions[operand.dimension].items);
        let steps = [(position, items * size), (row, self.pitch(operand)), (item, size)];
        steps.into_iter().fold(self.tiles[index], |place, (count, bytes)| {
            builder.advance(place, builder.binary(Opcode::Mul, count, self.i32(bytes)))
        })
    }

    /// The logical thread's own point, or that point moved along some dimensions. Past an edge, the nearest stands in.
    fn sample(&self, moved: &[(Dimension, Value<'m>)], turn: Value<'m>) -> Sample<'a, 'm> {
        let builder = self.builder;
        let coordinate = |axis| {
            let moved = moved.iter().find(|(dimension, _)| dimension.axis == axis).map(|&(_, coordinate)| coordinate);
            let own = moved.unwrap_or_else(|| Marker::Index(axis).read(builder));
            let last = builder.binary(Opcode::Sub, Marker::End(axis).read(builder), self.i32(1));
            let from_first = [own, Marker::First(axis).read(builder)];
            self.lesser(builder.intrinsic(Extremum::UnsignedMax.intrinsic(), &from_first).value(), last)
        };
        let coordinates = self.mapping.space.axes().map(coordinate).collect();
        Sample { recipes: &self.plan.recipes, coordinates, turn, copies: Copies::default() }
    }

    fn pitch(&self, operand: &Operand<'m>) -> u32 {
        pitch(self.size(operand), self.mapping.dimensions[operand.dimension].items) as u32
    }

    fn size(&self, operand: &Operand<'m>) -> u64 {
        self.builder.module().store_size(operand.value.ty())
    }

    fn lesser(&self, one: Value<'m>, other: Value<'m>) -> Value<'m> {
        self.builder.intrinsic(Extremum::UnsignedMin.intrinsic(), &[one, other]).value()
    }

    fn i32(&self, number: u32) -> Value<'m> {
        self.builder.context().i32(number)
    }
}

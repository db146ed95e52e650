//! A producer's part of one tile: computing values ahead for its places, and storing their results afterwards.
//!
//! In a regular loop, a place past the tile's edge repeats the nearest one inside, so that the code has no branches and
//! its items overlap. In any other loop it is skipped. Either way, only what the original computes is computed.

use super::layout::{PRODUCERS, Place, Run, alignment_within};
use super::pipeline::{Pipeline, Strip};
use super::plan::Plan;
use super::strides::Direction;
use crate::calls::Extremum;
use crate::llvm::{Comparison, Instruction, Opcode, Value};
use crate::passes::transformations::loops::Copies;

impl<'m> Pipeline<'_, 'm> {
    /// Fills a producer's places in a strip's tiles. All its loads start before any is used.
    pub fn produce(&self, producer: Value<'m>, strip: Strip<'m>) {
        let (builder, Plan { cut, layout, strides, .. }) = (&self.builder, self.plan);
        let (common, own): (Vec<_>, Vec<_>) = cut.produced_values().partition(|&value| cut.is_common(self.flow, value));
        let mut jobs = Vec::new();
        for run in layout.runs_of(builder, producer, strides) {
            jobs.push((run, (!cut.is_regular).then(|| self.is_inside(strip, run.first)), &own));
        }
        for later in (0..layout.turns).step_by(PRODUCERS as usize).filter(|_| !common.is_empty()) {
            let first = Place { row: self.live_rows[0], turn: self.with(Opcode::Add, producer, later) };
            let is_needed = (layout.turns < PRODUCERS).then(|| self.is_below(producer, layout.turns));
            jobs.push((Run { first, direction: Direction::Turns, length: 1 }, is_needed, &common));
        }

        let load = |&(run, condition, values): &(Run<'m>, _, &Vec<Instruction<'m>>)| {
            self.only_if(condition, || {
                let needed = cut.body.slice(self.flow, values.iter().map(|value| **value), |_| false);
                let mut lanes = self.start_lanes(strip, if cut.is_regular { self.clamped(strip, run) } else { run });
                let loads = strides.early_loads.iter().filter(|load| needed.contains(load));
                loads.for_each(|&load| self.access(&mut lanes, load));
                lanes
            })
        };
        for (mut lanes, (run, condition, values)) in Vec::from_iter(jobs.iter().map(load)).into_iter().zip(jobs) {
            self.only_if(condition, || {
                lanes
                    .iter_mut()
                    .for_each(|lane| cut.body.copy(builder, self.flow, lane, values.iter().map(|own| **own)));
                for &value in values {
                    layout.tile(value).store(builder, strip.buffer, run, lanes.iter().map(|lane| lane.of(*value)));
                }
            });
        }
    }

    /// Makes the stores for a producer's places in a strip.
    pub fn store_results(&self, producer: Value<'m>, strip: Strip<'m>) {
        let (builder, Plan { cut, layout, strides, .. }) = (&self.builder, self.plan);
        for run in layout.runs_of(builder, producer, strides) {
            self.only_if(Some(self.is_inside(strip, run.first)), || {
                let mut lanes = self.start_lanes(strip, run);
                for &result in cut.early_results.iter().chain(&cut.late_results) {
                    let values = layout.tile(result).load(builder, strip.buffer, run);
                    lanes.iter_mut().zip(values).for_each(|(lane, value)| lane.set(*result, value));
                }
                cut.stores.iter().for_each(|&store| self.access(&mut lanes, store));
            });
        }
    }

    /// Whether a logical thread has this place's turn. A run is all inside or all outside.
    fn is_inside(&self, strip: Strip<'m>, Place { row, turn }: Place<'m>) -> Value<'m> {
        let (builder, [first_row, end_row]) = (&self.builder, self.live_rows);
        let less = |one, other| builder.compare(Comparison::UnsignedLess, one, other);
        if self.plan.cut.is_regular {
            let has_started = builder.compare(Comparison::UnsignedAtLeast, row, first_row);
            builder.all([less(turn, strip.length), has_started, less(row, end_row)])
        } else {
            less(
                self.number_of(strip, turn),
                self.plan.briefing.counts.load(builder, self.mailbox, Run::at_row(row))[0],
            )
        }
    }

    /// The nearest run that is inside a regular loop's strip.
    fn clamped(&self, strip: Strip<'m>, run: Run<'m>) -> Run<'m> {
        let before = |number, end, direction| {
            let last = self.with(Opcode::Sub, end, if run.direction == direction { run.length } else { 1 });
            self.pick(Extremum::UnsignedMin, number, last)
        };
        let row = self.pick(Extremum::UnsignedMax, run.first.row, self.live_rows[0]);
        let (row, turn) = (
            before(row, self.live_rows[1], Direction::Threads),
            before(run.first.turn, strip.length, Direction::Turns),
        );
        Run { first: Place { row, turn }, ..run }
    }

    /// What each of a run's turns starts with.
    fn start_lanes(&self, strip: Strip<'m>, run: Run<'m>) -> Vec<Copies<'m>> {
        let (builder, Plan { cut, briefing, .. }) = (&self.builder, self.plan);
        let start = |lane| {
            let along =
                |first, direction| if run.direction == direction { self.with(Opcode::Add, first, lane) } else { first };
            let (row, turn) = (along(run.first.row, Direction::Threads), along(run.first.turn, Direction::Turns));
            let mut coordinates = self.corner;
            coordinates[self.axis as usize] = builder.binary(Opcode::Add, self.corner[self.axis as usize], row);
            let sender = |value| if cut.is_regular && !self.flow.varies(value) { self.live_rows[0] } else { row };
            let (mut copies, number) =
                (briefing.receive(builder, self.mailbox, sender, coordinates), self.number_of(strip, turn));
            briefing.counters.iter().for_each(|&phi| cut.body.start_counter(builder, &mut copies, phi, number));
            copies
        };
        (0..run.length).map(start).collect()
    }

    /// Copies a load or a store for each of a run's lanes, in a way that LLVM merges if it is contiguous.
    fn access(&self, lanes: &mut [Copies<'m>], access: Instruction<'m>) {
        let (builder, body, width) = (&self.builder, &self.plan.cut.body, lanes.len() as u64);
        if width == 1 || !self.plan.strides.contiguous.contains(&access) {
            return lanes.iter_mut().for_each(|lane| body.copy(builder, self.flow, lane, [*access]));
        }
        let (address, ty) = access.address().zip(access.accessed_type()).expect("it is a load or a store");
        body.copy(builder, self.flow, &mut lanes[0], [address]);
        let (first, size) = (lanes[0].of(address), builder.module().store_size(ty));
        for (lane, offset) in lanes.iter_mut().zip((0..).step_by(size as usize)) {
            lane.set(address, builder.offset(first, offset as i64));
            body.copy(builder, self.flow, lane, [*access]);
            let copy = lane.of(*access).as_instruction().expect("the access has been copied");
            copy.set_alignment(alignment_within(width * size, offset));
        }
    }
}

//! Runs one loop a tile at a time. In each step, producers store the results of an earlier tile and fill the next one,
//! while consumers work through the one between. One barrier ends the step.

use std::collections::HashMap;

use super::flow::Flow;
use super::layout::Run;
use super::meeting::Meeting;
use super::plan::Plan;
use crate::calls::Extremum;
use crate::llvm::{Builder, Comparison, Instruction, Module, Opcode, Value};
use crate::offload::Axis;
use crate::passes::mapping::Mapping;
use crate::passes::transformations::remap::gpu::Gpu;
use crate::passes::transformations::remap::logical::Marker;
use crate::passes::transformations::remap::placement::Placement;

/// The hint for a pipeline's loops, which are already unrolled as far as they should be.
pub(super) const STAY_ROLLED: &str = "llvm.loop.unroll.disable";

/// What the producers' and the consumers' code for one loop have in common.
pub(super) struct Pipeline<'a, 'm> {
    pub builder: Builder<'m>,
    pub flow: &'a Flow<'m>,
    pub plan: &'a Plan<'m>,
    pub mailbox: Value<'m>,
    /// The physical thread's index, which is also a consumer's row.
    pub thread: Value<'m>,
    /// The block's first coordinates, and the axis that its rows lie along.
    pub corner: [Value<'m>; 3],
    pub axis: Axis,
    /// The first of the block's rows that are in the box, and the one after the last.
    pub live_rows: [Value<'m>; 2],
}

/// One tile's turns.
#[derive(Clone, Copy)]
pub(super) struct Strip<'m> {
    /// The first turn's number in the loop.
    pub first: Value<'m>,
    /// How many there are, as an `i32`. That is at least 1.
    pub length: Value<'m>,
    pub buffer: Value<'m>,
}

/// Replaces a loop with its pipeline. Returns the variables that hold the values which are used after it.
pub(super) fn build<'m>(
    module: &'m Module,
    mapping: &Mapping,
    flow: &Flow<'m>,
    plan: &Plan<'m>,
    buffers: Value<'m>,
) -> HashMap<Instruction<'m>, Value<'m>> {
    let (gpu, context, body) = (Gpu::of(module).expect("the GPU is known"), module.context(), &plan.cut.body);
    let (meeting, builder) =
        (Meeting::instead_of(module, &body.counted), module.before(body.counted.latch.terminator()));
    let mailbox = gpu.shared_variable(module, context.integer(8).array(plan.briefing.mailbox_bytes as usize));
    let variable = |value: Instruction<'m>| (value, builder.stack_slot(value.ty()));
    let carried = Vec::from_iter(body.carried().map(variable));
    let outcomes = HashMap::from_iter(plan.cut.outcomes.iter().copied().map(variable));

    let count_type = plan.briefing.counts.ty;
    builder.go_before(meeting.arrival);
    carried.iter().for_each(|&(phi, variable)| builder.store(body.first_value(phi), variable, 0));
    plan.briefing.post(&builder, mailbox, gpu.thread_index(&builder, Axis::X));
    let turns = builder.binary(Opcode::Add, builder.reinterpret(body.repeats, count_type), count_type.constant(1));

    builder.go_to(meeting.start);
    let own_count = builder.phi(count_type);
    for from in meeting.start.predecessors() {
        own_count.add_incoming(if from == meeting.arrival.block() { turns } else { count_type.zero() }, from);
    }
    let pipeline = Pipeline::new(builder, mapping, flow, plan, mailbox);
    pipeline.run(gpu, buffers, *own_count, |strip| pipeline.consume(strip, &carried, &outcomes));
    meeting.disperse(&pipeline.builder);
    outcomes
}

impl<'a, 'm> Pipeline<'a, 'm> {
    fn new(
        builder: Builder<'m>,
        mapping: &Mapping,
        flow: &'a Flow<'m>,
        plan: &'a Plan<'m>,
        mailbox: Value<'m>,
    ) -> Self {
        let (placement, context, axis) =
            (Placement::new(&builder, mapping), builder.context(), mapping.dimensions[0].axis);
        let mut corner = [context.i32(0); 3];
        mapping.dimensions.iter().for_each(|&own| corner[own.axis as usize] = placement.corner(own));
        let row_of = |marker: Marker, which: Extremum, limit: u64| {
            let row = builder.binary(Opcode::Sub, marker.read(&builder), corner[axis as usize]);
            builder.intrinsic(which.intrinsic(), &[row, context.i32(limit as u32)]).value()
        };
        let starts_block = mapping.side(mapping.dimensions[0]).first.as_constant() == Some(0);
        let first_row = if starts_block { context.i32(0) } else { row_of(Marker::First(axis), Extremum::SignedMax, 0) };
        let live_rows = [first_row, row_of(Marker::End(axis), Extremum::SignedMin, plan.layout.rows)];
        let thread = Gpu::of(builder.module()).expect("the GPU is known").thread_index(&builder, Axis::X);
        Self { builder, flow, plan, mailbox, thread, corner, axis, live_rows }
    }

    /// The first barrier also lets producers see what consumers stored before, and the last does the reverse.
    fn run(&self, gpu: &Gpu, buffers: Value<'m>, own_count: Value<'m>, consume: impl Fn(Strip<'m>)) {
        let (builder, Plan { cut, layout, briefing, .. }) = (&self.builder, self.plan);
        let post_count = || briefing.counts.store(builder, self.mailbox, Run::at_row(self.thread), [own_count]);
        self.only_if(Some(self.is_below(self.thread, layout.rows)), post_count);
        gpu.barrier(builder);
        let count = self.longest_count();

        let (has_consumers, has_stores) = (!cut.duties.is_empty(), !cut.stores.is_empty());
        let depth = u64::from(has_consumers) + u64::from(has_stores);
        let end = self.with(Opcode::Add, count, depth * layout.turns);
        builder.repeat(count.ty().zero(), STAY_ROLLED, |newest| {
            let with_strip = |age: u64, count, work: &dyn Fn(Strip<'m>)| {
                let first = self.with(Opcode::Sub, newest, age * layout.turns);
                let exists = builder.compare(Comparison::UnsignedLess, first, count);
                self.only_if(Some(exists), || work(self.strip(buffers, first, count)));
            };
            let (consumers, producers, join) = (builder.new_block(), builder.new_block(), builder.new_block());
            builder.branch(self.is_below(self.thread, gpu.warp.into()), consumers, producers);
            builder.go_to(consumers);
            if has_consumers {
                with_strip(1, own_count, &consume);
            }
            builder.jump(join);

            builder.go_to(producers);
            let producer = self.with(Opcode::Sub, self.thread, gpu.warp.into());
            if has_stores {
                with_strip(depth, count, &|strip| self.store_results(producer, strip));
            }
            with_strip(0, count, &|strip| self.produce(producer, strip));
            builder.jump(join);

            builder.go_to(join);
            gpu.barrier(builder);
            let next = self.with(Opcode::Add, newest, layout.turns);
            (next, builder.compare(Comparison::UnsignedLess, next, end))
        });
    }

    fn longest_count(&self) -> Value<'m> {
        let Plan { cut, layout, briefing, .. } = self.plan;
        let rows = match cut.is_regular {
            true => Run::at_row(self.live_rows[0]),
            false => Run { length: layout.rows, ..Run::at_row(self.thread.ty().zero()) },
        };
        let counts = briefing.counts.load(&self.builder, self.mailbox, rows).into_iter();
        counts.reduce(|most, next| self.pick(Extremum::UnsignedMax, most, next)).expect("there is a row")
    }

    fn strip(&self, buffers: Value<'m>, first: Value<'m>, count: Value<'m>) -> Strip<'m> {
        let (builder, layout) = (&self.builder, &self.plan.layout);
        let left = builder.binary(Opcode::Sub, count, first);
        let length =
            builder.resize(self.pick(Extremum::UnsignedMin, left, left.ty().constant(layout.turns)), 32, false);
        let parity = self.with(Opcode::And, self.with(Opcode::UDiv, builder.resize(first, 32, false), layout.turns), 1);
        Strip { first, length, buffer: builder.advance(buffers, self.with(Opcode::Mul, parity, layout.buffer_bytes)) }
    }

    /// The number in the loop of one of a strip's turns.
    pub fn number_of(&self, strip: Strip<'m>, turn: Value<'m>) -> Value<'m> {
        self.builder.binary(Opcode::Add, strip.first, self.builder.reinterpret(turn, strip.first.ty()))
    }

    /// Builds code that runs unless there is a condition and it fails.
    pub fn only_if<T>(&self, condition: Option<Value<'m>>, work: impl FnOnce() -> T) -> T {
        let Some(condition) = condition else { return work() };
        let join = self.builder.new_block();
        self.builder.continue_if(condition, join);
        let result = work();
        self.builder.jump(join);
        self.builder.go_to(join);
        result
    }

    pub fn with(&self, opcode: Opcode, value: Value<'m>, number: u64) -> Value<'m> {
        self.builder.binary(opcode, value, value.ty().constant(number))
    }

    pub fn is_below(&self, value: Value<'m>, number: u64) -> Value<'m> {
        self.builder.compare(Comparison::UnsignedLess, value, value.ty().constant(number))
    }

    pub fn pick(&self, which: Extremum, one: Value<'m>, other: Value<'m>) -> Value<'m> {
        self.builder.intrinsic(which.intrinsic(), &[one, other]).value()
    }
}

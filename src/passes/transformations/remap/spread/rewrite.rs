//! Replaces a loop with the one turn that a point makes.

use super::independence::writes_outside;
use super::plan::{Coordinate, Plan};
use crate::analysis::index::Turns;
use crate::analysis::kernel::CallTree;
use crate::llvm::{Builder, Comparison, Instruction, Opcode, Value};
use crate::passes::transformations::remap::logical::{Marker, after_slots};

pub(super) fn replace_loop<'m>(tree: &CallTree<'m>, plan: &Plan<'m>) {
    let (module, turns) = (tree.module, &plan.turns);
    let own = tree.loop_headed_by(turns.header).expect("the plan is for a loop");
    let entrance = own.entrance().expect("a kernel's loop can have an entrance");
    let growth = |phi: Instruction<'m>| (phi, own.build_growth(*phi).expect("it is an induction variable"));
    let variables = Vec::from_iter(turns.header.phis().map(growth));
    let outside_writes = writes_outside(own);
    let onwards = turns.latch.successors().find(|&next| next != turns.header).expect("the loop ends at its latch");

    let (builder, coordinate) =
        (module.before(entrance), Marker::Index(plan.axis).read(&after_slots(module, tree.kernel())));
    let start = builder.resize(turns.start.0, 32, false);
    let (turn, is_made) = match plan.coordinate {
        Coordinate::Work => (builder.context().i32(0), builder.context().boolean(true)),
        Coordinate::Variable => (
            builder.binary(Opcode::Sub, coordinate, start),
            builder.compare(Comparison::SignedAtLeast, coordinate, start),
        ),
        Coordinate::Turn => {
            let growth = variables.iter().find(|found| found.0 == turns.variable).expect("the variable is a phi").1;
            (coordinate, is_within_span(&builder, turns, coordinate, builder.resize(growth, 32, true)))
        }
    };
    for (phi, growth) in variables {
        let value = match phi == turns.variable && plan.coordinate != Coordinate::Turn {
            true => builder.resize(coordinate, phi.ty().integer_bits().expect("it is an integer"), false),
            false => advanced(&builder, phi.incoming_from(entrance.block()).expect("it has a start"), growth, turn),
        };
        phi.replace_uses_with(value);
        module.erase(phi);
    }

    let old_test = turns.latch.terminator();
    let after = old_test.split_block();
    module.before(old_test).jump(onwards);
    builder.branch(is_made, turns.header, after);
    [old_test, entrance].into_iter().for_each(|old| module.erase(old));
    for write in outside_writes {
        let builder = module.before(write);
        module.run_only_if(
            write,
            builder.compare(Comparison::Equal, coordinate, Marker::First(plan.axis).read(&builder)),
        );
    }
}

/// An induction variable's value in a turn.
fn advanced<'m>(builder: &Builder<'m>, start: Value<'m>, growth: Value<'m>, turn: Value<'m>) -> Value<'m> {
    let turn = builder.resize(turn, growth.ty().integer_bits().expect("a step is an integer"), false);
    let distance = builder.binary(Opcode::Mul, turn, growth);
    if start.ty().is_pointer() {
        builder.advance(start, distance)
    } else {
        builder.binary(Opcode::Add, start, distance)
    }
}

/// Whether a thread that enters the loop makes a turn. If all have the same span, the box says so.
fn is_within_span<'m>(builder: &Builder<'m>, turns: &Turns<'m>, turn: Value<'m>, growth: Value<'m>) -> Value<'m> {
    let (context, test) = (builder.context(), turns.test);
    if turns.span.as_number().is_some() {
        return context.boolean(true);
    }
    let forwards = |number| if test.is_upwards { number } else { builder.binary(Opcode::Sub, context.i32(0), number) };
    let [start, limit] = [turns.start.0, test.limit].map(|end| builder.resize(end, 32, false));
    let (step, distance) = (forwards(growth), forwards(builder.binary(Opcode::Sub, limit, start)));
    let slack = [context.i32(test.is_inclusive.into()), if test.is_before_step { step } else { context.i32(0) }];
    let span = slack.into_iter().fold(distance, |span, more| builder.binary(Opcode::Add, span, more));
    builder.compare(Comparison::SignedLess, builder.binary(Opcode::Mul, turn, step), span)
}

//! Brings all of a block's threads to one place instead of a loop, whether or not they would have run it, so that there
//! may be barriers there. Each then goes on where it was bound.

use std::collections::{HashMap, HashSet};

use super::cut::distinct;
use crate::analysis::reachable;
use crate::llvm::{Block, Builder, Comparison, Function, Instruction, Loops, Module, Opcode, Value};
use crate::passes::transformations::loops::Counted;

/// The place that stands for one loop, which nothing reaches any more.
pub struct Meeting<'m> {
    /// The jump by which a thread comes that would have run the loop.
    pub arrival: Instruction<'m>,
    /// Where all threads come. It is empty.
    pub start: Block<'m>,
    /// A variable that holds the number of the thread's destination.
    choice: Value<'m>,
    destinations: Vec<Block<'m>>,
}

impl<'m> Meeting<'m> {
    /// Diverts each edge into the code that can follow the loop. That must include the kernel's one return.
    pub fn instead_of(module: &'m Module, counted: &Counted<'m>) -> Self {
        let (header, kernel) = (counted.header, counted.header.function());
        let later: HashSet<_> = reachable([header], Block::successors).collect();
        let onwards = |block: Block<'m>| block.successors().filter(|next| !later.contains(next));
        let earlier: HashSet<_> = reachable(kernel.blocks().take(1), onwards).collect();
        let exit = counted.latch.successors().find(|&next| next != header).expect("the loop ends at its latch");

        let builder = module.at_start(kernel);
        let (choice, start) = (builder.stack_slot(module.context().integer(32)), builder.new_block());
        let (mut arrival, mut destinations) = (None, Vec::new());
        for target in Vec::from_iter(kernel.blocks().filter(|block| later.contains(block))) {
            let sources = distinct(target.predecessors().into_iter().filter(|from| earlier.contains(from)));
            if !sources.is_empty() {
                let landing = target.gather_edges(&sources);
                let (resumption, jump) = (landing.terminator().split_block(), landing.terminator());
                module.before(jump).store(module.context().i32(destinations.len() as u32), choice, 0);
                jump.set_operand(0, start.value());
                arrival = arrival.or((target == header).then_some(jump));
                destinations.push(if target == header { None } else { Some(resumption) });
            }
        }
        let after_loop = exit.gather_edges(&[counted.latch]);
        let destinations = destinations.into_iter().map(|block| block.unwrap_or(after_loop)).collect();
        Self { arrival: arrival.expect("the loop can be reached"), start, choice, destinations }
    }

    /// Ends the meeting in the builder's block.
    pub fn disperse(&self, builder: &Builder<'m>) {
        let choice = builder.load(builder.context().integer(32), self.choice, 0);
        let (last, others) = self.destinations.split_last().expect("some threads run the loop");
        for (number, &destination) in (0..).zip(others) {
            builder
                .continue_if(builder.compare(Comparison::NotEqual, choice, builder.context().i32(number)), destination);
        }
        builder.jump(*last);
    }
}

/// Passes each value through a variable to the uses that it does not dominate, for LLVM to make phis of. `variables`
/// has those that already stand for the values of loops that are gone.
pub fn restore_dominance<'m>(
    module: &'m Module,
    kernel: Function<'m>,
    mut variables: HashMap<Instruction<'m>, Value<'m>>,
) {
    let (loops, live) =
        (Loops::of(kernel), HashSet::<_>::from_iter(reachable(kernel.blocks().take(1), Block::successors)));
    let mut loads = HashMap::new();
    for user in Vec::from_iter(kernel.instructions().filter(|found| live.contains(&found.block()))) {
        for (index, value) in (0..user.operand_count()).filter_map(|at| Some((at, user.operand(at).as_instruction()?)))
        {
            let place = if user.is(Opcode::Phi) { user.incoming()[index].1.terminator() } else { user };
            if live.contains(&place.block()) && !loops.dominates(value, place) {
                let variable = *variables.entry(value).or_insert_with(|| {
                    let builder = module.after(value);
                    let variable = builder.stack_slot(value.ty());
                    builder.store(*value, variable, 0);
                    variable
                });
                let load = || module.before(place).load(value.ty(), variable, 0);
                user.set_operand(index, *loads.entry((value, place)).or_insert_with(load));
            }
        }
    }
}

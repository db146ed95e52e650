//! Foresees what the back end and the assembler will make of a kernel: its instructions, its waits and its registers.

use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Access, Kind, Touch};
use super::costs::{is_barrier, issue_slots, latency};
use crate::analysis::kernel::CallTree;
use crate::llvm::{Attributes, Block, Instruction, Loop, Loops, Opcode, Parameter, Place, Value};

/// A small loop is unrolled this often, which lets as many turns' loads be in flight.
const UNROLLING: f32 = 4.0;
const MAX_UNROLLED_SIZE: usize = 60;
/// The assembler saves registers by keeping only so many of a loop's loads in flight, unless it is told that it need not.
const USUALLY_IN_FLIGHT: f32 = 12.0;
/// How much of a load's latency is felt if other work comes between it and its use, as when it fetches ahead.
const PARTLY_HIDDEN: f32 = 0.4;

/// What one run of a stretch costs a warp.
pub(super) struct Timing {
    /// In issue slots, with none for memory.
    pub instructions: f32,
    /// The cycles of its longest chain of instructions, if no cache is missed.
    pub chain: f32,
    /// How many rounds of global loads it waits for, one after the other.
    pub waits: f32,
}

/// Goes through a kernel's stretches in order. Loads share a *round* unless one has to wait for what another gave.
pub(super) struct Schedule<'t, 'm> {
    tree: &'t CallTree<'m>,
    /// The latest round that each value needs.
    rounds: FxHashMap<Value<'m>, u32>,
    started: u32,
    awaited: u32,
}

impl<'t, 'm> Schedule<'t, 'm> {
    pub fn new(tree: &'t CallTree<'m>) -> Self {
        Self { tree, rounds: FxHashMap::default(), started: 0, awaited: 0 }
    }

    pub fn time(&mut self, stretch: &[Instruction<'m>], accesses: &[Access<'m>]) -> Timing {
        let around = self.tree.loop_around(stretch[0]);
        if around.is_some_and(|own| own.header().instructions().next() == Some(stretch[0])) {
            self.awaited = self.started;
        }
        let (mut waits, is_held_up) = self.waits(stretch, around);
        let (mut ready, mut instructions, mut chain) = (FxHashMap::default(), 0.0, 0f32);
        for &instruction in stretch.iter().filter(|found| !found.is(Opcode::Phi)) {
            let slots = issue_slots(instruction, around);
            let start = instruction.inputs().filter_map(|input| ready.get(&input)).copied().fold(0.0, f32::max);
            let end = start + latency(instruction, slots);
            ready.insert(*instruction, end);
            (instructions, chain) = (instructions + slots, chain.max(end));
        }
        if around.is_some_and(will_be_unrolled) {
            // The test and the branch are shared as well.
            instructions -= 2.0 - 2.0 / UNROLLING;
            if !is_held_up {
                (chain, waits) = (chain / UNROLLING.sqrt(), waits / UNROLLING);
            }
        }
        if around.is_some() && self.tree.kernel().text(Place::Function, "nvvm.minctasm").is_none() {
            let loads = accesses.iter().filter(|access| access.touch.kind == Kind::Load && !access.touch.is_shared);
            let rounds = loads.map(|access| access.requests as f32).sum::<f32>() / USUALLY_IN_FLIGHT;
            waits = if rounds > 1.0 { waits.max(rounds) } else { waits };
        }
        Timing { instructions, chain, waits }
    }

    /// Also says whether a store keeps some load from moving ahead of it.
    fn waits(&mut self, stretch: &[Instruction<'m>], around: Option<Loop<'_, 'm>>) -> (f32, bool) {
        let (mut waits, mut earliest, mut last_store, mut has_plain_load) = (0.0, self.awaited, None, false);
        for &instruction in stretch {
            let needed = instruction.inputs().filter_map(|input| self.rounds.get(&input)).copied().max();
            let mut round = needed.unwrap_or(0);
            if !instruction.is(Opcode::Phi) {
                self.awaited = self.awaited.max(round);
            }
            for touch in Touch::all_of(instruction, self.tree).into_iter().filter(|touch| !touch.is_shared) {
                if touch.kind == Kind::Store || (touch.kind == Kind::Atomic && !instruction.is_used()) {
                    last_store = Some(self.awaited);
                    continue;
                }
                if !passes_stores(instruction, touch) {
                    (earliest, has_plain_load) = (earliest.max(last_store.unwrap_or(0)), true);
                }
                round = round.max(earliest) + 1;
                if round > self.started {
                    waits += if is_ahead(instruction, around) { PARTLY_HIDDEN } else { 1.0 };
                    self.started = round;
                }
            }
            self.rounds.insert(*instruction, round);
        }
        (waits, has_plain_load && last_store.is_some())
    }
}

/// The basic blocks that can run, each before those that it leads to, and with a loop's before what follows it.
pub(super) fn in_order<'m>(entry: Block<'m>, loops: &Loops<'m>) -> Vec<Block<'m>> {
    let (mut order, mut seen, mut path) = (Vec::new(), FxHashSet::from_iter([entry]), vec![entry]);
    while let Some(&block) = path.last() {
        let unseen = block.successors().filter(|next| !seen.contains(next));
        match unseen.min_by_key(|&next| loops.around(block).is_some_and(|own| own.contains(next))) {
            Some(next) => path.extend(seen.insert(next).then_some(next)),
            None => order.extend(path.pop()),
        }
    }
    order.reverse();
    order
}

/// A basic block's instructions, cut after each barrier.
pub(super) fn stretches<'a, 'm>(block: &'a [Instruction<'m>]) -> impl Iterator<Item = &'a [Instruction<'m>]> {
    block.split_inclusive(|&instruction| is_barrier(instruction))
}

/// The most words that are live at once, with the instructions in this order.
pub(super) fn registers<'m>(tree: &CallTree<'m>, order: &[Instruction<'m>]) -> u64 {
    let places = FxHashMap::from_iter(order.iter().enumerate().map(|(place, &instruction)| (instruction, place)));
    let end_of = |own: Loop<'_, 'm>| own.blocks().filter_map(|block| places.get(&block.terminator())).max().copied();
    let ends = FxHashMap::from_iter(tree.loops().map(|own| (own.header(), end_of(own))));
    let is_offset =
        |found: &Instruction<'_>| found.is(Opcode::Offset) && found.inputs().skip(1).all(Value::is_constant);
    let mut changes = vec![0; order.len()];
    for (place, value) in order.iter().enumerate().filter(|(_, found)| found.is_used() && !is_offset(found)) {
        let needed_until = |user: Instruction<'m>| {
            let around = tree.loop_around(user).into_iter().flat_map(Loop::outwards);
            let entered = around.take_while(|own| !user.is(Opcode::Phi) && !own.contains(value.block())).last();
            entered.map_or(places.get(&user).copied(), |own| ends[&own.header()])
        };
        let last = value.uses().iter().filter_map(|at| needed_until(at.user.as_instruction()?)).max();
        let words = if value.ty().is_pointer() { 1 } else { (tree.module.store_size(value.ty()) as i64 + 2) / 4 };
        changes[place] += words;
        changes[last.unwrap_or(place).max(place)] -= words;
    }
    changes.iter().fold((0, 0), |(live, most), change| (live + change, most.max(live + change))).1 as u64
}

fn will_be_unrolled(own: Loop<'_, '_>) -> bool {
    let is_convergent = |found: Instruction<'_>| found.as_call().is_some_and(|call| call.is_convergent());
    own.blocks().count() == 1
        && !own.has_unroll_hint()
        && own.instructions().count() <= MAX_UNROLLED_SIZE
        && !own.instructions().any(is_convergent)
}

/// Whether the compiler knows that the kernel's stores leave alone what a load reads.
fn passes_stores(load: Instruction<'_>, touch: Touch<'_>) -> bool {
    let is_restricted = |own: Parameter<'_>| own.function().has(Place::Parameter(own.index()), "noalias");
    ["invariant.load", "noalias"].iter().any(|name| load.metadata(name).is_some())
        || touch.buffer.as_parameter().is_some_and(is_restricted)
}

/// Whether a load is an asynchronous copy, or is used only in its loop's next turn.
fn is_ahead<'m>(load: Instruction<'m>, around: Option<Loop<'_, 'm>>) -> bool {
    let is_header = |phi: Instruction<'m>| around.is_some_and(|own| own.header() == phi.block());
    let users = |value: Instruction<'m>| value.uses().into_iter().filter_map(|at| at.user.as_instruction());
    let only_carries = |user: Instruction<'m>| user.is(Opcode::Phi) && (is_header(user) || users(user).all(is_header));
    around.is_some() && load.as_call().is_none_or(|call| !call.is_memory_intrinsic()) && users(load).all(only_carries)
}

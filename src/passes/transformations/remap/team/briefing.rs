//! What producers must know of a logical thread before its loop, and how they learn it. They work out again what is
//! cheap, such as a row's address, and read the rest from a mailbox in shared memory that its consumer fills.

use super::cut::{Cut, distinct, fits_tile};
use super::flow::Flow;
use super::layout::{Run, Tile};
use crate::analysis::index::Index;
use crate::analysis::reachable;
use crate::calls::Role;
use crate::llvm::{Builder, Instruction, Opcode, Type, Value};
use crate::passes::rounding;
use crate::passes::transformations::loops::Copies;
use crate::passes::transformations::remap::logical::Marker;

/// The values from before one loop that its producers use.
pub(super) struct Briefing<'m> {
    /// The loop's counters that they use.
    pub counters: Vec<Instruction<'m>>,
    /// Each consumer's number of turns. It is 0 for one that does not run the loop.
    pub counts: Tile<'m>,
    pub mailbox_bytes: u64,
    posted: Vec<(Instruction<'m>, Tile<'m>)>,
    /// The others. An instruction's operands come before it.
    recomputed: Vec<Instruction<'m>>,
}

impl<'m> Briefing<'m> {
    pub fn of(index: &Index<'_, 'm>, flow: &Flow<'m>, cut: &Cut<'m>, rows: u64, count_type: Type<'m>) -> Option<Self> {
        let (tree, body) = (index.tree, &cut.body);
        let storing = body.slice(flow, cut.stores.iter().map(|store| **store), |found| cut.has_result_tile(found));
        let (counters, rest): (Vec<_>, Vec<_>) =
            distinct(cut.produced.iter().copied().chain(storing)).into_iter().partition(|&at| body.starts_turn(at));
        let of_counters = counters.iter().flat_map(|&phi| [body.first_value(phi), body.step(phi)]);
        let used = rest.iter().flat_map(|user| user.operands()).chain(of_counters);

        let is_cheap = |found: Instruction<'m>| {
            let is_fixed = tree.input(*found).is_some_and(|input| index.expressions.is_fixed(input));
            let is_input = is_fixed || Marker::of(*found).is_some() || Role::of(*found) == Role::ImplicitArguments;
            let is_index = !found.ty().is_floating_point() && !found.opcode().is_some_and(Opcode::is_division);
            let is_simple = found.is_pure() && (is_index || rounding::is_fence(*found));
            tree.loop_around(found).is_none() && (is_simple || is_input)
        };
        let outside = |value: Value<'m>| {
            value.as_instruction().filter(|_| body.own(value).is_none() && !value.is(Opcode::Alloca))
        };
        let sources = |found: Instruction<'m>| found.operands().filter_map(outside).filter(move |_| is_cheap(found));
        let needed = Vec::from_iter(reachable(used.filter_map(outside), sources));
        let is_passable =
            |&at: &Instruction<'m>| is_cheap(at) || (fits_tile(tree.module, at.ty()) && !tree.is_in_struct(*at));
        needed.iter().all(is_passable).then_some(())?;

        let (mut mailbox_bytes, mut recomputed) = (0, Vec::new());
        let mut tile = |ty| Tile::for_rows(tree.module, ty, rows, &mut mailbox_bytes);
        let counts = tile(count_type);
        let posted = needed.iter().filter(|&&found| !is_cheap(found)).map(|&found| (found, tile(found.ty()))).collect();
        needed
            .iter()
            .for_each(|&found| add_in_order(found, &|at| outside(*at).is_some() && is_cheap(at), &mut recomputed));
        Some(Self { counters, counts, mailbox_bytes, posted, recomputed })
    }

    /// Has a consumer fill its own row of the mailbox.
    pub fn post(&self, builder: &Builder<'m>, mailbox: Value<'m>, row: Value<'m>) {
        self.posted.iter().for_each(|(value, tile)| tile.store(builder, mailbox, Run::at_row(row), [**value]));
    }

    /// The values as they are for one row, which has these coordinates. Its logical thread must run the loop.
    pub fn receive(
        &self,
        builder: &Builder<'m>,
        mailbox: Value<'m>,
        row: impl Fn(Instruction<'m>) -> Value<'m>,
        coordinates: [Value<'m>; 3],
    ) -> Copies<'m> {
        let mut copies = Copies::default();
        for &(value, tile) in &self.posted {
            copies.set(*value, tile.load(builder, mailbox, Run::at_row(row(value)))[0]);
        }
        for &value in &self.recomputed {
            match Marker::of(*value) {
                Some(Marker::Index(axis)) => copies.set(*value, coordinates[axis as usize]),
                _ => drop(copies.make(builder, value)),
            }
        }
        copies
    }
}

fn add_in_order<'m>(found: Instruction<'m>, picks: &impl Fn(Instruction<'m>) -> bool, all: &mut Vec<Instruction<'m>>) {
    if picks(found) && !all.contains(&found) {
        found.operands().filter_map(Value::as_instruction).for_each(|operand| add_in_order(operand, picks, all));
        all.push(found);
    }
}

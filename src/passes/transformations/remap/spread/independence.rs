//! Shows that the points which share one thread's work never touch the same bytes, unless they only read them.
//!
//! Each point makes one turn, and repeats the reads outside the loop. One of them does the writes outside it.

use std::collections::BTreeSet;

use super::plan::FEWEST_TURNS;
use crate::analysis::index::{Expression, Intervals, Turns};
use crate::analysis::kernel::{Access, Pairs};
use crate::llvm::{Instruction, Loop};
use crate::passes::transformations::remap::atomics::Operation;
use crate::passes::transformations::remap::logical::Logical;

pub(super) const MAY_MEET: &str = "two of them may touch the same place";
/// How many pairs of accesses may need the dependence test.
const MAX_TESTS: usize = 256;

/// What the host must check.
pub(super) struct Independence {
    pub conditions: BTreeSet<Expression>,
    pub disjoint: Pairs,
}

/// What only one of a thread's points is to do.
pub(super) fn writes_outside<'m>(own: Loop<'_, 'm>) -> Vec<Instruction<'m>> {
    let outside = own.header().function().instructions().filter(|found| !own.contains(found.block()));
    outside.filter(|found| found.may_write() && !found.as_call().is_some_and(|call| call.is_annotation())).collect()
}

pub(super) fn prove<'m>(
    logical: &Logical<'_, 'm>,
    turns: &Turns<'m>,
    mut intervals: Intervals<'_, '_, 'm>,
) -> Result<Independence, &'static str> {
    let (accesses, own) = (&logical.accesses, logical.tree.loop_headed_by(turns.header).expect("it is a loop"));
    let is_plain = |access: &Access<'m>| {
        access.instruction.function() == logical.kernel() && (!access.writes || access.is_of_buffers())
    };
    if accesses.has_hidden || !accesses.all.iter().all(is_plain) {
        return Err("some access cannot be traced to an argument");
    }
    let outside = writes_outside(own);
    let is_in_one_point = |access: &Access<'m>| outside.contains(&access.instruction);
    if outside.iter().any(|write| write.is_used()) {
        return Err("a call outside the loop both writes and gives a result");
    }

    let (mut disjoint, mut open) = (Pairs::new(), Vec::new());
    for (position, write) in accesses.all.iter().enumerate().filter(|(_, access)| access.writes) {
        let is_yet_to_pair = |&(own, other): &(usize, &Access<'m>)| own >= position || !other.writes;
        for (_, other) in accesses.all.iter().enumerate().filter(is_yet_to_pair) {
            let operation = Operation::of(write.instruction).filter(|operation| operation.commutes());
            let commute = operation.is_some() && operation == Operation::of(other.instruction);
            match accesses.separation(write, other) {
                _ if commute || (is_in_one_point(write) && is_in_one_point(other)) => {}
                Some(pairs) => disjoint.extend(pairs),
                None => open.push([write.instruction, other.instruction]),
            }
        }
    }
    if open.len() > MAX_TESTS {
        return Err("they have too many accesses to compare");
    }
    // A condition that only the shortest loops meet is not worth a variant.
    let (few, mut trial) = (Turns { most: FEWEST_TURNS.into(), ..turns.clone() }, intervals.clone());
    for (intervals, turns) in [(&mut trial, &few), (&mut intervals, turns)] {
        for &pair in &open {
            intervals
                .meet_only_within_a_turn(turns, pair)
                .and_then(|claim| intervals.require(claim))
                .ok_or(MAY_MEET)?;
        }
    }
    Ok(Independence { conditions: intervals.conditions, disjoint })
}

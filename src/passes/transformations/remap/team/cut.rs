//! Cuts a loop's turn in three: what producers compute ahead, what its consumer does in order, and the stores that
//! producers make afterwards.

use std::collections::HashSet;

use super::body::{Body, is_straight};
use super::flow::{Flow, dependants};
use crate::analysis::reachable;
use crate::llvm::{Instruction, Module, Opcode, Type, Value};
use crate::passes::{Pass, rounding};

/// How much arithmetic the producers must take over for that to matter more than their loads.
const COSTLY: usize = 6;

/// The three parts of one loop's turn, and the values that pass between them.
pub(super) struct Cut<'m> {
    pub body: Body<'m>,
    /// The values that producers compute for the consumer.
    pub inputs: Vec<Instruction<'m>>,
    /// The stores that producers make.
    pub stores: Vec<Instruction<'m>>,
    /// The values for those stores that producers compute, and those that the consumer does. The rest cost nothing.
    pub early_results: Vec<Instruction<'m>>,
    pub late_results: Vec<Instruction<'m>>,
    /// The values that are used after the loop.
    pub outcomes: Vec<Instruction<'m>>,
    /// What the consumer must compute or do in each turn.
    pub duties: Vec<Value<'m>>,
    /// Everything that the consumer runs for that, and that the producers run for `inputs` and `early_results`.
    pub consumed: Vec<Instruction<'m>>,
    pub produced: Vec<Instruction<'m>>,
    /// Whether every logical thread runs the loop if any does, and for as many turns.
    pub is_regular: bool,
}

impl<'m> Cut<'m> {
    /// `pinned` has the accesses that must stay in their order.
    pub fn of(
        module: &'m Module,
        flow: &Flow<'m>,
        body: Body<'m>,
        pinned: &HashSet<Instruction<'m>>,
    ) -> Result<Self, &'static str> {
        let carried = Vec::from_iter(body.carried());
        let is_bound = |found| carried.contains(&found) || pinned.contains(&found) || flow.is_private(found);
        let serial = dependants(&body.instructions, |found| body.needs(flow, found), is_bound);
        let can_wait = |store: &Instruction<'m>| {
            let turn = body.slice(flow, [store.operand(1)], |_| false);
            let is_unconditional = flow.control.deciders(store.block()).iter().all(|at| body.own(**at).is_none());
            let is_plain = |found: &Instruction<'m>| !serial.contains(found) && !found.may_read();
            is_unconditional
                && is_straight(&turn)
                && turn.iter().all(is_plain)
                && fits_tile(module, store.operand(0).ty())
        };
        let effects = Vec::from_iter(body.instructions.iter().copied().filter(|&found| has_effect(flow, found)));
        let stores = effects.iter().copied().filter(|&found| found.is(Opcode::Store) && !is_bound(found));
        let stores = Vec::from_iter(stores.filter(can_wait));
        let stored = distinct(stores.iter().filter_map(|store| body.own(store.operand(0))));
        let is_at_hand = |value| is_free(&body, value) && is_straight(&body.slice(flow, [*value], |_| false));
        let stored = stored.into_iter().filter(|&value| serial.contains(&value) || !is_at_hand(value));
        let (late_results, early_results): (Vec<_>, _) = stored.partition(|value| serial.contains(value));

        let is_outside =
            |user: Value<'m>| user.as_instruction().is_some_and(|at| !body.counted.blocks.contains(&at.block()));
        let is_outcome = |found: &Instruction<'m>| found.uses().iter().any(|at| is_outside(at.user));
        let outcomes = Vec::from_iter(body.instructions.iter().copied().filter(is_outcome));
        let kept = effects.iter().filter(|found| !stores.contains(found)).chain(&late_results).chain(&outcomes);
        let duties = Vec::from_iter(kept.map(|found| **found).chain(carried.iter().map(|&phi| body.next_value(phi))));

        let can_pass = |value: Instruction<'m>| {
            // A fence belongs with its user, a negation may merge with its user, and an address is best seen whole.
            let stays = rounding::is_fence(*value) || value.is(Opcode::FNeg) || value.ty().is_pointer();
            !serial.contains(&value) && !stays && fits_tile(module, value.ty()) && !is_free(&body, value)
        };
        let inputs = frontier(flow, &body, &duties, can_pass);
        let cut = Self {
            consumed: body.slice(flow, duties.iter().copied(), |found| inputs.contains(&found)),
            produced: body.slice(flow, inputs.iter().chain(&early_results).map(|found| **found), |_| false),
            is_regular: !flow.varies(body.counted.latch.terminator()),
            body,
            inputs,
            stores,
            early_results,
            late_results,
            outcomes,
            duties,
        };
        cut.obstacle(flow).map_or(Ok(cut), Err)
    }

    /// Why producers would not help, if they would not.
    fn obstacle(&self, flow: &Flow<'m>) -> Option<&'static str> {
        let loads = |part: &[Instruction<'m>]| {
            part.iter().filter(|&&at| at.is(Opcode::Load) && !flow.is_private(at) && !flow.is_scratch(at)).count()
        };
        let only_shares = self.stores.is_empty() && self.inputs.iter().all(|&input| self.is_common(flow, input));
        let is_alike = !self.inputs.is_empty() && !self.consumed.iter().any(|&found| flow.varies(found));
        if self.pass() == Pass::Stage && loads(&self.consumed) >= loads(&self.produced).max(1) {
            Some("its loads must wait for the turn before, or for a store that may overlap them")
        } else if only_shares && !is_alike {
            Some("each turn has nothing of its own that could be done ahead")
        } else {
            None
        }
    }

    /// The values that producers put in tiles.
    pub fn produced_values(&self) -> impl Iterator<Item = Instruction<'m>> {
        distinct(self.inputs.iter().chain(&self.early_results).copied()).into_iter()
    }

    /// Whether a value waits in a tile to be stored.
    pub fn has_result_tile(&self, value: Instruction<'m>) -> bool {
        self.early_results.contains(&value) || self.late_results.contains(&value)
    }

    /// Whether a value that producers compute is passed once for all the block's logical threads.
    pub fn is_common(&self, flow: &Flow<'m>, value: Instruction<'m>) -> bool {
        self.is_regular && !flow.varies(value) && !self.early_results.contains(&value)
    }

    /// Whether the producers take over much arithmetic.
    pub fn is_costly(&self) -> bool {
        self.produced.iter().filter(|&&found| is_arithmetic(found)).count() >= COSTLY
            || self.produced.iter().any(|&found| self.body.is_repeated(found))
    }

    /// The name that this cut goes by.
    pub fn pass(&self) -> Pass {
        if self.is_costly() || self.duties.is_empty() { Pass::Spread } else { Pass::Stage }
    }
}

/// The values nearest to the consumer's duties that can be passed to it.
fn frontier<'m>(
    flow: &Flow<'m>,
    body: &Body<'m>,
    duties: &[Value<'m>],
    can_pass: impl Fn(Instruction<'m>) -> bool,
) -> Vec<Instruction<'m>> {
    // A tile has room for one value a turn, so an inner loop of the consumer's computes its own.
    let stays = |user, needed| !can_pass(needed) || (body.is_repeated(user) && body.is_repeated(needed));
    let duties = || duties.iter().filter_map(|&duty| body.own(duty));
    let kept = reachable(duties().filter(|&duty| !can_pass(duty)), |user| {
        body.needs(flow, user).into_iter().filter(move |&needed| stays(user, needed))
    });
    let kept = Vec::from_iter(kept);
    let needed = kept.iter().flat_map(|&user| body.needs(flow, user)).chain(duties());
    distinct(needed.filter(|found| !kept.contains(found)))
}

/// Whether an instruction matters for more than its result. A hint to the optimiser does not.
pub(super) fn has_effect<'m>(flow: &Flow<'m>, instruction: Instruction<'m>) -> bool {
    let is_hint = instruction.as_call().is_some_and(|call| call.is_annotation());
    (instruction.may_write() || !instruction.always_continues()) && !is_hint && !flow.is_scratch(instruction)
}

/// Whether a value is cheaper to work out from the turn's number than to pass.
fn is_free<'m>(body: &Body<'m>, value: Instruction<'m>) -> bool {
    let inputs = |found: Instruction<'m>| {
        found.operands().filter_map(|operand| body.own(operand)).filter(move |_| !body.starts_turn(found))
    };
    reachable([value], inputs).all(|found| body.starts_turn(found) || (found.is_pure() && !is_arithmetic(found)))
}

/// Whether an instruction is more than the work of an index.
fn is_arithmetic(instruction: Instruction<'_>) -> bool {
    let computes = instruction.ty().is_floating_point() || instruction.opcode().is_some_and(Opcode::is_division);
    computes && instruction.is_pure() && !rounding::is_fence(*instruction)
}

/// Whether a value of this type goes to shared memory in one aligned access.
pub(super) fn fits_tile(module: &Module, ty: Type<'_>) -> bool {
    !ty.is_void() && [1, 2, 4, 8, 16].contains(&module.allocation_size(ty))
}

pub(super) fn distinct<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    all.into_iter().fold(Vec::new(), |mut found, next| {
        if !found.contains(&next) {
            found.push(next);
        }
        found
    })
}

//! Finds the loops that a team helps with, and all that building their pipelines takes.

use std::collections::BTreeSet;

use super::body::{Body, Counting};
use super::briefing::Briefing;
use super::cut::Cut;
use super::flow::Flow;
use super::forwarding::forward_stores;
use super::layout::Layout;
use super::order::Order;
use super::strides::{Direction, Strides};
use crate::analysis::index::Atom;
use crate::analysis::reachable;
use crate::llvm::{Block, Loop, Opcode};
use crate::passes::mapping::{Dimension, Team};
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::variant::Precondition;

/// The most loops that get a pipeline, and the most that each one's mailbox may take.
const MAX_LOOPS: usize = 4;
const MAX_MAILBOX_BYTES: u64 = 3 << 9;
/// The most turns that a pipeline counts in 32 bits.
const MAX_NARROW_TURNS: i64 = 1 << 30;

/// How one loop is run.
pub(super) struct Plan<'m> {
    pub cut: Cut<'m>,
    pub strides: Strides<'m>,
    pub layout: Layout<'m>,
    pub briefing: Briefing<'m>,
    pub preconditions: BTreeSet<Precondition>,
}

/// A loop's header, and what has become of the loop so far or why nothing can.
pub(super) type Attempt<'m, T> = (Block<'m>, Result<T, &'static str>);

/// The kernel's outermost loops. This adds a little code before each, which changes nothing.
pub fn bodies<'m>(logical: &Logical<'_, 'm>) -> Vec<Attempt<'m, Body<'m>>> {
    let outermost = Vec::from_iter(logical.tree.nodes[0].loops.all().filter(|own| own.parent().is_none()));
    let has_entrances = outermost.iter().all(|own| own.entrance().is_some());
    let [_, exit] = logical.body_and_exit();
    outermost.iter().filter(|_| has_entrances).for_each(|&own| forward_stores(logical.index(), own));
    let countings = Vec::from_iter(outermost.iter().map(|&own| has_entrances.then(|| Counting::build(own))?));
    let read = |own: Loop<'_, 'm>, counting| match reachable([own.header()], Block::successors).any(|at| at == exit) {
        true => Body::of(own, counting),
        false => Err("it is too complex"),
    };
    outermost.into_iter().zip(countings).map(|(own, counting)| (own.header(), read(own, counting))).collect()
}

/// Plans each loop for a team whose consumers lie along `dimension`.
pub(super) fn plans<'m>(
    logical: &Logical<'_, 'm>,
    flow: &Flow<'m>,
    bodies: &[Attempt<'m, Body<'m>>],
    dimension: Dimension,
    team: Team,
) -> Vec<Attempt<'m, Plan<'m>>> {
    let mut planned = 0;
    let mut plan = |body: &Result<Body<'m>, _>| {
        let plan = Plan::of(logical, flow, body.clone()?, dimension, team)?;
        planned += 1;
        (planned <= MAX_LOOPS).then_some(plan).ok_or("the kernel has too many such loops")
    };
    bodies.iter().map(|(header, body)| (*header, plan(body))).collect()
}

impl<'m> Plan<'m> {
    fn of(
        logical: &Logical<'_, 'm>,
        flow: &Flow<'m>,
        body: Body<'m>,
        dimension: Dimension,
        team: Team,
    ) -> Result<Self, &'static str> {
        let (index, module, rows) = (logical.index(), logical.tree.module, u64::from(dimension.threads));
        let can_check = |all: &BTreeSet<Precondition>| {
            all.iter().all(|own| !matches!(own, Precondition::Holds(formula) if !logical.host_knows(formula)))
        };
        let Order { pinned, mut preconditions } = Order::of(index, flow, &body)?;
        can_check(&preconditions).then_some(()).ok_or("the host cannot check that its accesses stay apart")?;
        let cut = Cut::of(module, flow, body, &pinned)?;
        team.only.is_none_or(|pass| pass == cut.pass()).then_some(()).ok_or("the pass that it needs is disabled")?;

        let strides = Strides::of(index, flow, &cut, Atom::Logical(dimension.axis));
        if logical.axes().count() > 1 && strides.are_shared(index, &cut, logical.axes()) {
            return Err("its threads, which have several dimensions, share what they load");
        }
        let side = &logical.space.sides[dimension.axis as usize];
        let wide =
            strides.widen(index, &cut, [&side.first, &side.end]).filter(|(_, needs)| team.is_wide && can_check(needs));
        let lay_out = |width| Layout::of(module, flow, &cut, &strides, rows, width);
        let layout = match wide.and_then(|(width, needs)| Some((lay_out(width)?, needs))) {
            Some((layout, needs)) => {
                preconditions.extend(needs);
                Some(layout)
            }
            None => lay_out(1),
        };
        let is_short = cut.body.fixed_turns(index).map(|turns| turns.is_within(0, MAX_NARROW_TURNS));
        let is_short = is_short.filter(|formula| logical.host_knows(formula) && formula.as_constant() != Some(0));
        let count_type = module.context().integer(if is_short.is_some() { 32 } else { 64 });
        preconditions.extend(is_short.filter(|formula| formula.as_constant().is_none()).map(Precondition::Holds));
        let briefing =
            Briefing::of(index, flow, &cut, rows, count_type).filter(|own| own.mailbox_bytes <= MAX_MAILBOX_BYTES);
        let (layout, briefing) = layout.zip(briefing).ok_or("too much would pass through shared memory")?;
        Ok(Self { cut, strides, layout, briefing, preconditions })
    }

    /// How many blocks are likely to share a multiprocessor's registers without spilling.
    pub fn resident_blocks(&self) -> u32 {
        let has_few_addresses = self.layout.width > 1 || self.cut.stores.is_empty();
        let is_simple = self.cut.is_regular && !self.cut.consumed.iter().any(|found| found.is(Opcode::Load));
        match (is_simple, self.cut.is_costly()) {
            (true, false) if has_few_addresses => 4,
            (true, false) => 3,
            (true, true) if self.layout.width > 1 => 3,
            _ => 2,
        }
    }

    /// Whether this is like a grid-stride loop: threads share out its independent turns already.
    pub fn is_shared_out(&self, flow: &Flow<'m>) -> bool {
        let body = &self.cut.body;
        let starts_apart = |phi| body.first_value(phi).as_instruction().is_some_and(|first| flow.varies(first));
        let walks_rows = self.strides.direction == Direction::Turns && !self.strides.contiguous.is_empty();
        self.cut.duties.is_empty() && !walks_rows && body.counters().any(starts_apart)
    }
}

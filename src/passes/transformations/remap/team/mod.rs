//! Gives a few logical threads with long serial loops a team of helper threads.
//!
//! A block's first warp holds its logical threads, the *consumers*, and the helpers after it are *producers*. Each
//! suitable loop runs a tile of turns at a time. Producers compute, for every logical thread and turn, what does not
//! depend on the turn before, and pass it through shared memory. Consumers run the rest in the original order, and pass
//! back what is to be stored. That is `stage` if the producers do little but load, and otherwise `spread`.
//!
//! [`plan`] gathers the analyses, and [`pipeline`] builds the code. Only consumers run the code outside those loops.

mod body;
mod briefing;
mod consumers;
mod cut;
mod flow;
mod forwarding;
mod layout;
mod meeting;
mod order;
mod pipeline;
mod plan;
mod producers;
mod strides;

use std::collections::HashMap;

pub(super) use self::body::Body;
use self::flow::Flow;
use self::layout::PRODUCERS;
pub(super) use self::meeting::{Meeting, restore_dominance};
use self::plan::Plan;
pub(super) use self::plan::bodies;
use super::Proposals;
use super::logical::Logical;
use crate::analysis::kernel::CallTree;
use crate::llvm::{Comparison, Module};
use crate::offload::Axis;
use crate::passes::mapping::{Dimension, Mapping, Team, Unit};
use crate::passes::variant::Variant;
use crate::passes::{Pass, Remark};

/// How many consumers a block may have.
const FEW_CONSUMERS: u32 = 8;
const SOME_CONSUMERS: u32 = 16;
const MANY_CONSUMERS: u32 = 32;
/// The most instructions that a kernel may have, to make do with the registers for more than two blocks at a time.
const LIGHT_KERNEL: usize = 250;

const PASSES: [Pass; 2] = [Pass::Stage, Pass::Spread];

/// Offers one team that asks nothing of alignment, and a larger one that has wide accesses if it can.
pub fn propose(logical: &Logical<'_, '_>, proposals: &mut Proposals) {
    if logical.space.unit == Unit::Block || logical.tree.loops().next().is_none() {
        return;
    }
    let allowed = Vec::from_iter(PASSES.into_iter().filter(|pass| proposals.allowed.contains(pass)));
    let mut decline = |reason: &str, location: Option<_>| {
        let remark =
            |&pass| Remark::declined(pass, format!("a loop gets no helper threads: {reason}")).at(location.clone());
        proposals.refusals.extend(allowed.iter().map(remark));
    };
    let (bodies, base) = (plan::bodies(logical), &proposals.base);
    let flow = match Flow::of(logical.tree) {
        Ok(flow) => flow,
        Err(reason) => return decline(reason, None),
    };
    let attempt = |consumers, is_wide| {
        let team = Team { is_wide, only: (allowed.len() == 1).then_some(allowed[0]) };
        let dimension = Dimension::plain(base.dimensions[0].axis, consumers);
        let (mut plans, mut refusals) = (Vec::new(), Vec::new());
        for (header, plan) in plan::plans(logical, &flow, &bodies, dimension, team) {
            plan.map_or_else(|reason| refusals.push((header, reason)), |plan| plans.push(plan));
        }
        (mapping(logical, base, dimension, team, &plans), plans, refusals)
    };

    let (few, plans, refusals) = attempt(FEW_CONSUMERS, false);
    refusals.into_iter().for_each(|(header, reason)| decline(reason, header.terminator().location()));
    if plans.iter().all(|plan| plan.is_shared_out(&flow)) {
        let locations = plans.iter().map(|plan| plan.cut.body.counted.header.terminator().location());
        return locations.for_each(|location| decline("the threads share out its turns already", location));
    }
    // A team does all that a block of one warp would.
    proposals.offered.retain(|other| other.threads() != Some(logical.gpu.warp));
    // A window that slides is usually short and has many threads, so anything else is more promising.
    if plans.iter().all(|plan| plan.strides.slide(logical.index(), &plan.cut, base.dimensions[0].axis)) {
        return proposals.offered.insert(0, few);
    }
    // Items gain little beside a team, so only the best way of having them stays.
    let best = proposals.offered.iter().rfind(|other| has_items(other)).cloned();
    proposals.offered.retain(|other| !has_items(other) || Some(other) == best.as_ref());
    proposals.offered.push(few);

    // Variants take time to build. A larger team only gains in its accesses, and several axes mean many threads.
    let may_be_many = base.side(base.dimensions[0]).most.is_none_or(|most| most > FEW_CONSUMERS);
    if may_be_many && base.dimensions.len() == 1 && plans.iter().any(|plan| plan.strides.has_own_accesses()) {
        // More blocks keep more loads in flight, and fewer spend less on starting and ending their pipelines.
        let if_wide = if plans.iter().any(|plan| plan.cut.is_costly()) { MANY_CONSUMERS } else { SOME_CONSUMERS };
        let mut larger = [(if_wide, true), (MANY_CONSUMERS, false)].into_iter().filter_map(|(count, is_wide)| {
            let (mapping, plans, _) = attempt(count, is_wide);
            plans.iter().any(|plan| !is_wide || plan.layout.width > 1).then_some(mapping)
        });
        proposals.offered.extend(larger.next());
    }
}

fn has_items(mapping: &Mapping) -> bool {
    mapping.dimensions.iter().any(|dimension| dimension.items > 1)
}

/// Left to itself, the assembler saves registers by starting each load just before its use. So it gets a budget.
fn mapping(logical: &Logical<'_, '_>, base: &Mapping, first: Dimension, team: Team, plans: &[Plan<'_>]) -> Mapping {
    let others = base.dimensions[1..].iter().map(|own| Dimension::plain(own.axis, 1));
    let is_light = logical.kernel().instructions().count() <= LIGHT_KERNEL;
    let blocks = plans.iter().map(Plan::resident_blocks).min().filter(|_| is_light).unwrap_or(2);
    let needed = plans.iter().flat_map(|plan| &plan.preconditions);
    Mapping {
        dimensions: [first].into_iter().chain(others).collect(),
        helpers: logical.gpu.warp - first.threads + PRODUCERS as u32,
        team: Some(team),
        resident_blocks: Some(blocks),
        preconditions: base.preconditions.iter().chain(needed).cloned().collect(),
        ..base.clone()
    }
}

/// The same for `spread` alone, since [`propose`] serves both passes where both are allowed.
pub fn propose_unless_staged(logical: &Logical<'_, '_>, proposals: &mut Proposals) {
    if !proposals.allowed.contains(&Pass::Stage) {
        propose(logical, proposals);
    }
}

/// Gives the loops of an enclosed kernel their pipelines, if its mapping has a team.
pub fn apply(device: &Module, clone: &str, variant: &Variant, mapping: &Mapping) -> Vec<Remark> {
    let Some(team) = mapping.team else { return Vec::new() };
    let tree = CallTree::named(device, clone);
    let logical = Logical::of(&tree, &mapping.space, variant);
    let (bodies, dimension) = (plan::bodies(&logical), mapping.dimensions[0]);
    let flow = Flow::of(&tree).expect("the kernel is as it was when the team was proposed");
    let attempts = plan::plans(&logical, &flow, &bodies, dimension, team);
    let plans = Vec::from_iter(attempts.into_iter().filter_map(|(_, plan)| plan.ok()));
    let remarks = plans.iter().map(remark).collect();

    let (test, gpu, context) = (logical.entry_test(), logical.gpu, device.context());
    let builder = device.before(test);
    let is_consumer =
        builder.compare(Comparison::UnsignedLess, gpu.thread_index(&builder, Axis::X), context.i32(dimension.threads));
    test.set_operand(0, builder.all([test.operand(0), is_consumer]));
    gpu.allow_cooperation(tree.kernel());

    let bytes = plans.iter().map(|plan| 2 * plan.layout.buffer_bytes).max().unwrap_or(0);
    let buffers = gpu.shared_variable(device, context.integer(8).array(bytes as usize));
    let outcomes =
        HashMap::from_iter(plans.iter().flat_map(|plan| pipeline::build(device, mapping, &flow, plan, buffers)));
    meeting::restore_dominance(device, tree.kernel(), outcomes);
    // The copies have no marks of where a variable lives, so nothing else may.
    let marks = tree.kernel().calls().filter(|call| call.callee_name().starts_with("llvm.lifetime."));
    Vec::from_iter(marks).into_iter().for_each(|mark| device.erase(*mark));
    remarks
}

fn remark(plan: &Plan<'_>) -> Remark {
    let Plan { cut, layout, .. } = plan;
    let work = match cut.pass() {
        Pass::Stage => "load ahead for",
        _ if cut.duties.is_empty() => "share the turns of",
        _ => "compute the terms of",
    };
    let stores = if cut.stores.is_empty() || cut.duties.is_empty() { "" } else { ", and store its results" };
    let wide = if layout.width > 1 { ", with wide accesses" } else { "" };
    let message = format!(
        "helper threads {work} a loop{stores}, in tiles of {} threads by {} turns{wide}",
        layout.rows, layout.turns
    );
    Remark::applied(cut.pass(), message).at(cut.body.counted.header.terminator().location())
}

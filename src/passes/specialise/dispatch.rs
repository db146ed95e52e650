//! Rewrites a launch to check its variants' guards, ask the race which to run, and run it.

use std::collections::BTreeSet;

use super::calculator::Calculator;
use super::guards::Guards;
use super::plan::LaunchPlan;
use crate::analysis::kernel::{Benefit, Summary};
use crate::llvm::{Builder, Comparison, Module, Opcode, Value};
use crate::offload::{Clones, Contest, Launch};
use crate::passes::mapping::Mapping;
use crate::passes::transformations::division::Reciprocal;
use crate::passes::variant::Variant;

/// What the launches of one kernel share.
pub(super) struct Dispatcher<'a, 'm> {
    pub host: &'m Module,
    pub summary: &'a Summary,
    /// The variants from number 1 on, which are the clones in order.
    pub variants: &'a [Variant],
    pub clones: Clones<'m>,
    pub contest: Contest<'m>,
}

impl<'m> Dispatcher<'_, 'm> {
    pub fn rewrite(&self, launch: &Launch<'m>, plan: &LaunchPlan) {
        let (host, candidates) = (self.host, self.clones.at(launch));
        let offered: Vec<_> =
            self.variants.iter().enumerate().filter(|(_, found)| plan.variants.contains(found)).collect();
        let may_vary = launch.guard_may_vary(&host.before(*launch.call));
        let passed = host.value_if(*launch.call, may_vary, host.context().i32(0), |at| {
            let mut guards = Guards::new(host.before(at), launch, self.summary, &plan.proofs);
            let allowed = Vec::from_iter(offered.iter().map(|(_, variant)| guards.allow(variant)));
            let settings = candidates.read_settings(&host.before(at), launch);
            let bits = offered.iter().zip(allowed).map(|(&(clone, variant), is_allowed)| {
                host.value_if(at, is_allowed, host.context().i32(0), |at| {
                    let (builder, threads) = (host.before(at), variant.mapping.as_ref().and_then(Mapping::threads));
                    let is_alike = candidates.guard_alike(&builder, launch, settings, clone, threads);
                    builder.select(is_alike, host.context().i32(2 << clone), host.context().i32(0))
                })
            });
            let bits = Vec::from_iter(bits);
            bits.into_iter().fold(host.context().i32(0), |all, bit| host.before(at).binary(Opcode::Or, all, bit))
        });

        let chosen = self.contest.choose(host, launch, passed, self.work(&host.before(*launch.call), launch));
        for (clone, variant) in offered {
            let number = host.context().i32(clone as u32 + 1);
            let own = launch.split(host.before(*launch.call).compare(Comparison::Equal, chosen, number));
            self.clones.redirect(&own, clone);
            adapt(host, &own, variant);
        }
    }

    /// A number that grows with a launch's work: its work items, times the numbers that decide its trip counts.
    fn work(&self, builder: &Builder<'m>, launch: &Launch<'m>) -> Value<'m> {
        let context = builder.context();
        let trip_counts = self.summary.opportunities.iter().filter(|found| found.benefit == Benefit::TripCount);
        let mut inputs = BTreeSet::from_iter(trip_counts.flat_map(|found| found.inputs.iter().copied()));
        inputs.retain(|&input| !input.is_shape() && launch.source(input).is_some() && !launch.is_mapped(input));
        let trips = inputs.into_iter().fold(context.i64(1), |sum, input| {
            let number = launch.read(builder, input, context.integer(self.summary.bits_of(input).min(32)));
            builder.binary(Opcode::Add, sum, builder.reinterpret(number, sum.ty()))
        });
        builder.binary(Opcode::Mul, launch.work_items(builder), trips)
    }
}

/// Gives a launch a variant's extra arguments and its geometry.
fn adapt<'m>(host: &'m Module, launch: &Launch<'m>, variant: &Variant) {
    let mut calculator = Calculator::new(host.before(*launch.call), launch);
    let divisors =
        Vec::from_iter(variant.divisors.iter().map(|found| (calculator.work_out(&found.value), found.is_signed)));
    let sizes = Vec::from_iter(variant.geometry().iter().map(|(&input, size)| (input, calculator.work_out(size))));
    let arguments = variant.mapping.iter().flat_map(Mapping::arguments);
    let arguments = Vec::from_iter(arguments.map(|argument| calculator.work_out(&argument.resized(32))));
    let builder = &calculator.builder;
    let reciprocals =
        divisors.into_iter().flat_map(|(value, is_signed)| Reciprocal::of(builder, value, is_signed).parts);
    launch.append_arguments(builder, &Vec::from_iter(reciprocals.chain(arguments)));
    sizes.into_iter().for_each(|(input, size)| launch.set_dimension(builder, input, size));
}

//! Writes the host's checks of every kind of precondition.

use std::collections::{BTreeMap, BTreeSet};

use super::calculator::Calculator;
use super::plan::Proofs;
use crate::analysis::index::Bounds;
use crate::analysis::kernel::{Pairs, Summary};
use crate::llvm::{Builder, Comparison, Opcode, Type, Value};
use crate::offload::{Disjointness, Input, Launch};
use crate::passes::variant::{Precondition, Variant};

/// The guards of one launch. What several variants assume is checked once.
pub(super) struct Guards<'a, 'm> {
    launch: &'a Launch<'m>,
    summary: &'a Summary,
    proofs: &'a Proofs,
    calculator: Calculator<'a, 'm>,
    checked: BTreeMap<Precondition, Value<'m>>,
    checked_pairs: BTreeMap<Pairs, Value<'m>>,
}

impl<'a, 'm> Guards<'a, 'm> {
    pub fn new(builder: Builder<'m>, launch: &'a Launch<'m>, summary: &'a Summary, proofs: &'a Proofs) -> Self {
        let calculator = Calculator::new(builder, launch);
        Self { launch, summary, proofs, calculator, checked: BTreeMap::new(), checked_pairs: BTreeMap::new() }
    }

    /// Whether a variant's preconditions hold.
    pub fn allow(&mut self, variant: &Variant) -> Value<'m> {
        let open = &variant.all_preconditions() - &self.proofs.facts;
        let mut conditions = Vec::from_iter(open.iter().filter_map(|precondition| self.check(precondition)));
        conditions.push(self.are_disjoint(variant.all_disjoint()));
        self.calculator.builder.all(conditions)
    }

    /// Gives nothing for a pair of buffers, since the runtime is asked about all pairs at once.
    fn check(&mut self, precondition: &Precondition) -> Option<Value<'m>> {
        if let Some(&known) = self.checked.get(precondition) {
            return Some(known);
        }
        let condition = match *precondition {
            Precondition::Disjoint(..) => return None,
            Precondition::Equal(input, bits) => {
                let (expected, is_device_near) = (self.type_of(input).constant(bits), !self.summary.is_for_gpu);
                self.launch.guard_equal(&self.calculator.builder, input, expected, is_device_near)
            }
            Precondition::Aligned(buffer) => self.launch.guard_aligned(&self.calculator.builder, buffer),
            Precondition::Small(ref number) => {
                let number = self.calculator.work_out(number);
                self.is_at_most(number, Bounds::LIMIT)
            }
            Precondition::Multiple(input, factor) => {
                let (builder, byte) = (&self.calculator.builder, self.calculator.builder.context().integer(8));
                let rest = builder.binary(
                    Opcode::And,
                    self.launch.read(builder, input, byte),
                    byte.constant(u64::from(factor) - 1),
                );
                builder.compare(Comparison::Equal, rest, byte.zero())
            }
            Precondition::SharedAtMost(bytes) => {
                self.is_at_most(self.launch.shared_bytes().expect("only a GPU's kernel is remapped"), bytes)
            }
            Precondition::Holds(ref formula) => self.calculator.work_out(formula),
        };
        Some(*self.checked.entry(precondition.clone()).or_insert(condition))
    }

    fn are_disjoint(&mut self, pairs: Pairs) -> Value<'m> {
        if let Some(&known) = self.checked_pairs.get(&pairs) {
            return known;
        }
        let is_proved = |&(written, other): &_| self.proofs.facts.contains(&Precondition::Disjoint(written, other));
        let (proved, open): (BTreeSet<_>, BTreeSet<_>) = pairs.iter().copied().partition(is_proved);
        let (builder, runs_forwards) = (&self.calculator.builder, &|buffer| self.runs_forwards(buffer));
        let condition = builder.all([
            self.launch.guard_disjoint(builder, &Disjointness { pairs: &open, runs_forwards }),
            self.launch.guard_own_storage(builder, &proved),
        ]);
        *self.checked_pairs.entry(pairs).or_insert(condition)
    }

    fn runs_forwards(&self, buffer: Input) -> Value<'m> {
        let builder = &self.calculator.builder;
        let is_within_limit = |&input: &Input| {
            self.is_at_most(self.launch.read(builder, input, self.type_of(input)), Summary::ASSUMED_LIMIT)
        };
        match self.summary.forward_buffers.get(&buffer) {
            _ if self.proofs.whole_buffers.contains(&buffer) => builder.context().boolean(true),
            Some(assumed) if assumed.iter().all(|&input| self.launch.source(input).is_some()) => {
                builder.all(assumed.iter().map(is_within_limit))
            }
            _ => builder.context().boolean(false),
        }
    }

    fn is_at_most(&self, number: Value<'m>, limit: u64) -> Value<'m> {
        let (builder, limit) = (&self.calculator.builder, self.calculator.builder.context().i64(limit));
        builder.compare(Comparison::UnsignedAtMost, builder.reinterpret(number, limit.ty()), limit)
    }

    fn type_of(&self, input: Input) -> Type<'m> {
        self.calculator.builder.context().integer(self.summary.bits_of(input))
    }
}

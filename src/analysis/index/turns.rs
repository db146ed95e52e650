//! How many turns a loop makes, from the test at its end.

use super::builder::start_of;
use super::{Atom, Condition, Expression, Form, Interval, Intervals, Range};
use crate::llvm::Comparison::*;
use crate::llvm::{Block, Instruction, Loop, Opcode, Value};

/// A loop whose variable moves in fixed steps towards a limit. A thread that enters it makes turn `t`, counting from 0,
/// only if `t * step < span`, and surely then if the loop has no other exit. All these numbers fit in 32 bits.
#[derive(Clone)]
pub struct Turns<'m> {
    /// The block that each turn starts in.
    pub header: Block<'m>,
    /// The block that each turn ends in.
    pub latch: Block<'m>,
    /// The variable.
    pub variable: Instruction<'m>,
    /// Its first value, and the form of that.
    pub start: (Value<'m>, Form<'m>),
    /// How it is tested.
    pub test: Test<'m>,
    /// How far it moves in a turn. This is positive.
    pub step: Expression,
    /// The distance from the start to the limit, and a little more if the test says so. It is positive in the loop.
    pub span: Form<'m>,
    /// No thread makes more turns than this, which is at least 1.
    pub most: Expression,
}

/// The test that sends a thread round a loop again.
#[derive(Clone, Copy)]
pub struct Test<'m> {
    /// What the variable is compared with.
    pub limit: Value<'m>,
    /// Whether the variable grows.
    pub is_upwards: bool,
    /// Whether it may equal the limit, which adds 1 to the span.
    pub is_inclusive: bool,
    /// Whether it is tested before it moves, which adds a step to the span.
    pub is_before_step: bool,
}

impl Turns<'_> {
    /// The numbers of the turns.
    pub fn counter(&self) -> Interval {
        Interval { low: 0.into(), high: self.most.clone() - 1.into() }
    }
}

impl<'m> Intervals<'_, '_, 'm> {
    /// The turns of a loop that has one way round, if the host can bound them.
    pub fn turns(&mut self, own: Loop<'_, 'm>) -> Option<Turns<'m>> {
        let header = own.header();
        let [latch] = Vec::from_iter(header.predecessors().into_iter().filter(|&from| own.contains(from)))[..] else {
            return None;
        };
        let is_invariant = |value: Value<'m>| value.as_instruction().is_none_or(|found| !own.contains(found.block()));
        let Condition(comparison, tested, limit) =
            Condition::on_edge(latch, header)?.both_ways().into_iter().find(|test| is_invariant(test.2))?;
        let (tested, has_lost_sign) = without_casts(tested)?;
        let variable = header.phis().find(|phi| **phi == tested || phi.incoming_from(latch) == Some(tested))?;

        let growth = self.index.form(*variable, variable).split(&Atom::Counter(header)).0;
        let is_upwards = match comparison {
            NotEqual => growth.as_constant().filter(|step| step.abs() == 1)? > 0,
            Equal => return None,
            _ => comparison.is_less(),
        };
        let test =
            Test { limit, is_upwards, is_inclusive: comparison.is_inclusive(), is_before_step: *variable == tested };
        let direction = || Form::from(if is_upwards { 1 } else { -1 });
        let step_form = growth * direction();
        let step = step_form.as_number()?;
        self.require(step.clone().is_within(1, i32::MAX.into()))?;

        let is_signed = !has_lost_sign && (comparison.is_signed() || comparison == NotEqual);
        let start = start_of(variable, own)?;
        let (start_form, limit_form) =
            (self.exact(start, variable, is_signed)?, self.exact(limit, variable, is_signed)?);
        let slack = Form::from(i64::from(test.is_inclusive));
        // The last value that is tested must not wrap round.
        let furthest = limit_form.clone() + direction() * (slack.clone() + step_form.clone() - 1.into());
        let furthest = self.of(&furthest)?;
        self.require(furthest.fits(Range { bits: 32, is_signed }))?;

        let late = if test.is_before_step { step_form } else { Form::default() };
        let span = direction() * (limit_form - start_form.clone()) + slack + late;
        let spans = self.of(&span)?;
        self.require(spans.high.clone().is_at_most(i64::from(i32::MAX).into()))?;
        if !self.is_tested_first(own, &span) {
            self.require(Expression::from(1).is_at_most(spans.low))?;
        }
        let most = (spans.high + step.clone() - 1.into()).over(step.clone()).greater(1.into());
        Some(Turns { header, latch, variable, start: (start, start_form), test, step, span, most })
    }

    /// Whether a branch on every way into a loop shows that a form is positive.
    fn is_tested_first(&mut self, own: Loop<'_, 'm>, form: &Form<'m>) -> bool {
        let conditions = Condition::all_before(self.index.tree, own.header());
        let mut tests = conditions.flat_map(|(condition, user)| condition.both_ways().map(|test| (test, user)));
        tests.any(|(Condition(comparison, lesser, greater), user)| {
            let comparison = if comparison == NotEqual && lesser.is_zero() { UnsignedLess } else { comparison };
            let mut trial = self.clone();
            let margin = trial.margin(Condition(comparison, lesser, greater), user);
            let is_shown = margin.and_then(|margin| (form.clone() - margin).as_constant()) >= Some(1);
            if is_shown {
                *self = trial;
            }
            is_shown
        })
    }
}

/// The integer under any casts between 32 bits and more, and whether one of those adds zeros.
fn without_casts(value: Value<'_>) -> Option<(Value<'_>, bool)> {
    value.ty().integer_bits().filter(|&bits| bits >= 32)?;
    match value.opcode()? {
        Opcode::Trunc | Opcode::SExt => without_casts(value.operand(0)),
        Opcode::ZExt => Some((without_casts(value.operand(0))?.0, true)),
        _ => Some((value, false)),
    }
}

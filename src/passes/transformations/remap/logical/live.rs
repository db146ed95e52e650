//! Shrinks the box to the threads that do something, by solving the tests with which a kernel starts.

use super::Marker;
use crate::analysis::index::{Atom, Expression, Form, Index};
use crate::analysis::kernel::CallTree;
use crate::calls::{Extremum, Role};
use crate::llvm::{Block, Comparison, Instruction, Opcode, Value};
use crate::offload::Axis;
use crate::passes::mapping::{Side, Space};
use crate::passes::variant::Precondition;

/// Takes each test that the host can solve out of the kernel and into the space.
pub fn trim<'m>(tree: &CallTree<'m>, space: &mut Space, host_knows: impl Fn(&Expression) -> bool) {
    let index = Index::of(tree);
    let solve = |test: Instruction<'m>, comparison: Comparison, own, other| {
        let is_known = |found: &Inequality| host_knows(&found.offset) && host_knows(&found.limit);
        Vec::from_iter(
            parts(comparison, own, other)
                .into_iter()
                .map(|part| Inequality::of(&index, test, comparison, part, other).filter(is_known)),
        )
    };
    let mut settled = Vec::new();
    for (test, outcome) in entry_tests(tree) {
        let Some(comparison) = test.comparison().map(|own| if outcome { own } else { own.inverse() }) else { continue };
        let (left, right) = (test.operand(0), test.operand(1));
        for solutions in [solve(test, comparison, left, right), solve(test, comparison.swapped(), right, left)] {
            let imposed =
                Vec::from_iter(solutions.into_iter().map(|found| found.is_some_and(|found| found.impose(space))));
            settled.extend((!imposed.contains(&false)).then_some((test, outcome)));
        }
    }
    settled.into_iter().for_each(|(test, outcome)| test.replace_uses_with(tree.module.context().boolean(outcome)));
    for Side { first, end, .. } in &space.sides {
        space.preconditions.insert(Precondition::Holds((first.clone() + 1.into()).is_at_most(end.clone())));
    }
}

/// The tests that a thread must pass before it has any effect, each with the outcome that lets it go on.
fn entry_tests<'m>(tree: &CallTree<'m>) -> Vec<(Instruction<'m>, bool)> {
    let (mut tests, mut next) = (Vec::new(), tree.kernel().blocks().next());
    while let Some(block) = next.filter(|&block| has_no_effect(block) && block.predecessors().len() <= 1) {
        let branch = Some(block.terminator()).filter(|branch| branch.is(Opcode::Br));
        let open = Vec::from_iter(block.successors().enumerate().filter(|&(_, next)| !only_leaves(next)));
        let (Some(branch), &[(which, onwards)]) = (branch, &open[..]) else { break };
        branch.condition().inspect(|&condition| add_terms(condition, which == 0, &mut tests));
        next = Some(onwards);
    }
    tests.into_iter().filter_map(|(test, outcome)| Some((test.as_instruction()?, outcome))).collect()
}

fn has_no_effect(block: Block<'_>) -> bool {
    let mut body = block.instructions().take_while(|&found| found != block.terminator());
    body.all(|found| {
        found.as_call().is_some_and(|call| call.is_annotation()) || (!found.may_write() && found.always_continues())
    })
}

fn only_leaves(block: Block<'_>) -> bool {
    block.terminator().is(Opcode::Ret) && has_no_effect(block)
}

/// Splits a condition that has this outcome into the comparisons whose outcomes then follow.
pub fn add_terms<'m>(condition: Value<'m>, outcome: bool, tests: &mut Vec<(Value<'m>, bool)>) {
    let is = |operand, truth: bool| condition.operand(operand).as_unsigned() == Some(truth.into());
    let terms: &[usize] = match (condition.opcode(), outcome) {
        (Some(Opcode::And), true) | (Some(Opcode::Or), false) => &[0, 1],
        (Some(Opcode::Select), true) if is(2, false) => &[0, 1],
        (Some(Opcode::Select), false) if is(1, true) => &[0, 2],
        _ => return tests.push((condition, outcome)),
    };
    terms.iter().for_each(|&term| add_terms(condition.operand(term), outcome, tests));
}

/// The values that must each pass a comparison for this one to. LLVM writes `x < n && y < n` as `max(x, y) < n`,
/// or as `x | y < n` if the limit is a power of two.
fn parts<'m>(comparison: Comparison, value: Value<'m>, limit: Value<'m>) -> Vec<Value<'m>> {
    use Comparison::*;
    let joiner = match comparison {
        SignedLess | SignedAtMost => Extremum::SignedMax,
        SignedGreater | SignedAtLeast => Extremum::SignedMin,
        UnsignedLess | UnsignedAtMost => Extremum::UnsignedMax,
        UnsignedGreater | UnsignedAtLeast => Extremum::UnsignedMin,
        Equal | NotEqual => return vec![value],
    };
    let power = limit.as_unsigned().map(|limit| limit.wrapping_add((comparison == UnsignedAtMost).into()));
    let is_below_power = joiner == Extremum::UnsignedMax && power.is_some_and(u64::is_power_of_two);
    let is_joined = match Role::of(value) {
        // For numbers that are not negative, the unsigned extremum is the signed one.
        Role::Extremum(own) => {
            own == joiner || (own.with_signs() == joiner.with_signs() && value.inputs().all(is_coordinate))
        }
        _ => value.is(Opcode::Or) && !value.as_instruction().is_some_and(Instruction::is_addition) && is_below_power,
    };
    if is_joined { value.inputs().flat_map(|input| parts(comparison, input, limit)).collect() } else { vec![value] }
}

fn is_coordinate(value: Value<'_>) -> bool {
    Marker::of(value).is_some()
}

/// That a coordinate plus an offset compares in some way with a limit. Both numbers are read as signed.
struct Inequality {
    axis: Axis,
    offset: Expression,
    comparison: Comparison,
    limit: Expression,
}

impl Inequality {
    fn of<'m>(
        index: &Index<'_, 'm>,
        test: Instruction<'m>,
        comparison: Comparison,
        own: Value<'m>,
        other: Value<'m>,
    ) -> Option<Self> {
        let (bits, form) = (own.ty().integer_bits().filter(|bits| [32, 64].contains(bits))?, index.form(own, test));
        let axis = form.atoms().find_map(|atom| if let Atom::Logical(axis) = atom { Some(*axis) } else { None })?;
        let number = |form: Form<'m>| match form.as_constant() {
            Some(number) => Some(Expression::from(number << (64 - bits) >> (64 - bits))),
            None => Some(form.to_expression(|_| None)?.resized(bits).sign_extended()),
        };
        let (offset, limit) = (number(form - Atom::Logical(axis).into())?, number(index.form(other, test))?);
        Some(Self { axis, offset, comparison, limit })
    }

    /// Returns whether the box could be made to say the same.
    fn impose(self, space: &mut Space) -> bool {
        use Comparison::*;
        let Self { axis, offset, comparison, limit } = self;
        let side = &mut space.sides[axis as usize];
        // Beyond this range, one limit is as good as another, and the arithmetic below cannot overflow.
        let solution = limit.clone().lesser((1 << 40).into()).greater((-1 << 40).into()) - offset.clone();
        let after = solution.clone() + 1.into();
        let (from, to) = match comparison {
            SignedLess | UnsignedLess => (None, Some(solution)),
            SignedAtMost | UnsignedAtMost => (None, Some(after)),
            SignedAtLeast | UnsignedAtLeast => (Some(solution), None),
            SignedGreater | UnsignedGreater => (Some(after), None),
            Equal => (Some(solution), Some(after)),
            NotEqual if solution.as_constant() == Some(0) => (Some(after), None),
            NotEqual => return false,
        };

        // The sum does not wrap. As unsigned, a negative sum is then above every limit that is not negative.
        let is_unsigned = !comparison.is_signed() && !comparison.is_equality();
        let least_offset = if is_unsigned && from.is_some() { 0 } else { i32::MIN.into() };
        let mut holds = offset.clone().is_within(least_offset, i32::MAX.into())
            & (side.end.clone() + offset.clone()).is_at_most((1 << 31).into());
        if is_unsigned {
            holds = holds & Expression::from(0).is_at_most(limit);
        }
        space.preconditions.insert(Precondition::Holds(holds));
        let not_negative = (is_unsigned && to.is_some()).then(|| Expression::from(0) - offset);
        side.first = from.into_iter().chain(not_negative).fold(side.first.clone(), Expression::greater);
        if let Some(to) = to {
            let most = to.as_constant().and_then(|most| u32::try_from(most).ok());
            side.most = side.most.into_iter().chain(most).min();
            side.end = side.end.clone().lesser(to);
        }
        true
    }
}

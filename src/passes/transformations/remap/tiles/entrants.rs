//! Which points of the box run a loop. Tiles need all of them to, or all those on one side of a diagonal.

use std::collections::BTreeSet;

use crate::analysis::index::{Atom, Condition, Expression, Form, Intervals, Operation};
use crate::analysis::{Control, reachable};
use crate::llvm::{Block, Instruction, Opcode, Value};
use crate::offload::Axis;
use crate::passes::transformations::remap::logical::{Logical, add_terms};
use crate::passes::variant::Precondition;

/// The points that run a loop. Each row and each column has some, so what depends on only one of those is computed.
pub(super) struct Entrants<'m> {
    /// A linear test of the row against the column, and its outcome in the points that run the loop.
    pub diagonal: Option<(Instruction<'m>, bool)>,
    /// Whether a test looks at the point, so that the preconditions may well fail at every launch.
    pub may_be_few: bool,
    /// What it takes for there to be no other exception.
    pub preconditions: BTreeSet<Precondition>,
}

impl<'m> Entrants<'m> {
    pub fn of(logical: &Logical<'_, 'm>, header: Block<'m>, axes: [Axis; 2]) -> Option<Self> {
        let (mut intervals, mut diagonal, mut may_be_few) = (logical.intervals(), None, false);
        for (test, outcome) in tests_before(logical, header)? {
            if let Some(fixed) = logical.index().expressions.get(test) {
                let flip = Expression::truth(!outcome);
                intervals.require(Expression::new(1, Operation::Binary(Opcode::Xor), [fixed, flip]))?;
                continue;
            }
            may_be_few = true;
            let test = test.as_instruction()?;
            let margin = margin(&mut intervals, test, outcome)?;
            let mut cases = vec![(Form::default(), margin.clone())];
            if axes.iter().all(|&axis| margin.atoms().any(|atom| *atom == Atom::Logical(axis))) {
                diagonal.replace((test, outcome)).is_none().then_some(())?;
                let rests = axes.map(|free| margin.split(&Atom::Logical(free)).1);
                cases = rests.map(|rest| (margin.clone() - rest.clone(), rest)).into();
            }
            // However the rest falls, some choice of the free coordinate passes.
            for (free, rest) in cases {
                let least = intervals.of(&free)?.high + intervals.of(&rest)?.low;
                intervals.require(Expression::from(0).is_at_most(least))?;
            }
        }
        let is_known = intervals.conditions.iter().all(|condition| logical.host_knows(condition));
        is_known.then(|| Self {
            diagonal,
            may_be_few,
            preconditions: intervals.conditions.into_iter().map(Precondition::Holds).collect(),
        })
    }
}

/// The tests that decide whether a point in the box gets to a block, each with the outcome that leads there.
fn tests_before<'m>(logical: &Logical<'_, 'm>, header: Block<'m>) -> Option<Vec<(Value<'m>, bool)>> {
    let (control, mut tests) = (Control::of(logical.kernel()), Vec::new());
    let earlier = Vec::from_iter(reachable([header], Block::predecessors));
    let deciding = reachable([header], |block| Vec::from_iter(control.deciders(block).iter().map(|own| own.block())));
    for block in deciding.filter(|&block| block != header && block != logical.entry_test().block()) {
        let condition = Some(block.terminator()).filter(|branch| branch.is(Opcode::Br))?.condition()?;
        let [if_true, if_false] = Vec::from_iter(block.successors().map(|next| earlier.contains(&next)))[..] else {
            return None;
        };
        // A thread that goes the other way must still come to the barriers.
        let returns = |next| reachable([next], Block::successors).any(|later| later.terminator().is(Opcode::Ret));
        (if_true != if_false && block.successors().all(returns)).then_some(())?;
        add_terms(condition, if_true, &mut tests);
    }
    Some(tests)
}

/// A linear form in the coordinates that is not negative exactly where a comparison has an outcome.
fn margin<'m>(intervals: &mut Intervals<'_, '_, 'm>, test: Instruction<'m>, outcome: bool) -> Option<Form<'m>> {
    let comparison = test.comparison().map(|own| if outcome { own } else { own.inverse() })?;
    let orders = Condition(comparison, test.operand(0), test.operand(1)).both_ways();
    let margin = intervals.margin(orders.into_iter().find(|order| order.0.is_less())?, test)?;
    let is_linear = margin.atoms().all(|atom| matches!(atom, Atom::Logical(_) | Atom::Fixed(_)));
    is_linear.then_some(margin)
}

//! Chooses the loop to spread, and what the new coordinate stands for.

use super::independence::{self, Independence};
use crate::analysis::index::{Atom, Condition, Expression, Form, Intervals, Turns};
use crate::analysis::reachable;
use crate::llvm::{Instruction, Loop, Value};
use crate::offload::{Axis, Input};
use crate::passes::mapping::{Side, Space, Unit};
use crate::passes::transformations::remap::coarsen::in_order;
use crate::passes::transformations::remap::logical::{Logical, Marker};
use crate::passes::variant::Precondition;
use crate::passes::{Pass, Remark};

/// A loop that is known to make fewer turns is better left to its thread.
pub(super) const FEWEST_TURNS: i64 = 4;
/// How many conditions the host may have to check.
const MAX_CONDITIONS: usize = 96;
/// The bound on a loop's turns may be far above what any thread makes. A GPU starts this many idle points in a moment.
const MAX_POINTS: i64 = 1 << 36;

/// One loop, and the box in which each point makes at most one of its turns.
pub(super) struct Plan<'m> {
    pub turns: Turns<'m>,
    pub axis: Axis,
    pub coordinate: Coordinate,
    pub space: Space,
    /// Whether the turns are only known not to meet where each thread makes one.
    needs_single_turn: bool,
}

/// What a point's coordinate along the plan's axis is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Coordinate {
    /// The number of its turn, along a new axis.
    Turn,
    /// The variable's value, along a new axis. What depends on the variable alone then depends on one axis.
    Variable,
    /// The variable's value, in the place of the coordinate that a grid-stride loop started from.
    Work,
}

impl<'m> Plan<'m> {
    /// The plan for the outermost loop that can be spread.
    pub fn choose(logical: &Logical<'_, 'm>) -> Result<Self, Vec<Remark>> {
        let mut loops = Vec::from_iter(logical.tree.nodes[0].loops.all());
        loops.sort_by_key(|own| own.outwards().count());
        let mut refusals = Vec::new();
        for own in loops {
            match Self::of(logical, own) {
                Ok(plan) => return Ok(plan),
                Err(reason) => refusals.push(
                    Remark::declined(Pass::Spread, format!("a loop's turns stay in their thread: {reason}"))
                        .at(own.header().terminator().location()),
                ),
            }
        }
        Err(refusals)
    }

    fn of(logical: &Logical<'_, 'm>, own: Loop<'_, 'm>) -> Result<Self, &'static str> {
        const UNBOUNDED: &str = "the host cannot tell how many there are";
        check_shape(logical, own)?;
        let mut intervals = logical.intervals();
        let turns = intervals.turns(own).ok_or(UNBOUNDED)?;
        let strides_grid = turns.step.inputs().iter().any(|input| matches!(input, Input::GridSize(_)));
        if turns.most.as_constant().is_some_and(|most| most < FEWEST_TURNS) {
            return Err("there are too few");
        }

        let mut space = Space { is_spread: true, ..logical.space.clone() };
        let is_single = turns.most.clone().is_at_most(1.into());
        let proof = independence::prove(logical, &turns, intervals.clone());
        let needs_single_turn = proof.is_err();
        match proof {
            Ok(Independence { conditions, disjoint }) => {
                intervals.conditions.extend(conditions);
                space.keep_apart(logical.variant, &disjoint);
            }
            Err(reason) => intervals.require(is_single & Expression::truth(strides_grid)).ok_or(reason)?,
        }

        let limit = (turns.span.clone() + turns.start.1.clone()).as_number().filter(|_| turns.test.is_upwards);
        let strided = strides_grid.then(|| strided_axis(logical, own, &turns, &mut intervals)).flatten();
        let (axis, coordinate, first, end) = match (strided, limit) {
            (Some(axis), Some(limit)) => {
                let Side { first, end, .. } = space.sides[axis as usize].clone();
                let leaves_no_gap = turns.step.clone().lesser(limit.clone()).is_at_most(end.clone());
                let is_tiled = first.is_at_most(0.into()) & leaves_no_gap & end.is_at_most(turns.step.clone());
                intervals.require(is_tiled).ok_or("the threads' strides do not cover the work")?;
                (axis, Coordinate::Work, 0.into(), limit.greater(1.into()))
            }
            // Each new point would run all that is outside the loop.
            _ if needs_single_turn => return Err(independence::MAY_MEET),
            (_, limit) => {
                let axis = *Axis::ALL.get(space.sides.len()).ok_or("the launch already has three axes")?;
                match limit.filter(|_| starts_a_triangle(own, &turns)) {
                    Some(limit) => {
                        let first = intervals.of(&turns.start.1).ok_or(UNBOUNDED)?.low;
                        (axis, Coordinate::Variable, first.clone(), limit.greater(first + 1.into()))
                    }
                    None => (axis, Coordinate::Turn, 0.into(), turns.most.clone()),
                }
            }
        };
        let fits = first.clone().is_within(0, Side::LIMIT) & end.clone().is_at_most(Side::LIMIT.into());
        intervals.require(fits).ok_or(UNBOUNDED)?;
        let is_known = intervals.conditions.iter().chain([&first, &end]).all(|formula| logical.host_knows(formula));
        if !is_known || intervals.conditions.len() > MAX_CONDITIONS {
            return Err("the host cannot check that they are independent");
        }
        space.preconditions.extend(intervals.conditions.into_iter().map(Precondition::Holds));
        let side = Side { most: end.as_constant().map(|end| end as u32), first, end, in_block: None };
        match space.sides.get_mut(axis as usize) {
            Some(old) => *old = Side { in_block: old.in_block, ..side },
            None => space.sides.push(side),
        }
        space.preconditions.insert(Precondition::Holds(has_few_enough_points(&space)));
        Ok(Self { turns, axis, coordinate, space, needs_single_turn })
    }

    pub fn remark(&self) -> Remark {
        let message = match self.coordinate {
            Coordinate::Work if self.needs_single_turn => {
                "a grid-stride loop goes, where each thread makes at most one turn"
            }
            Coordinate::Work => "a grid-stride loop's variable becomes the thread's index",
            _ => "a loop's turns go to threads of their own",
        };
        Remark::applied(Pass::Spread, message).at(self.turns.header.terminator().location())
    }
}

/// Whether the loop hands nothing but induction variables from turn to turn, and is the bulk of its kernel.
fn check_shape<'m>(logical: &Logical<'_, 'm>, own: Loop<'_, 'm>) -> Result<(), &'static str> {
    let is_outside = |user: Value<'m>| user.as_instruction().is_some_and(|user| !own.contains(user.block()));
    let is_beside = |other: Loop<'_, 'm>| !own.contains(other.header()) && !other.contains(own.header());
    let leaves_at_end = |exit: Instruction<'m>| exit.block().successors().any(|next| next == own.header());
    let entry = logical.kernel().blocks().next().expect("a definition has an entry");
    let obstacles = [
        (logical.space.unit == Unit::Block, "the threads of a block work together"),
        (own.header().phis().any(|phi| !own.can_build_growth(*phi)), "each needs a value from the one before"),
        (
            own.instructions().any(|found| found.uses().iter().any(|at| is_outside(at.user))),
            "a value is used after them",
        ),
        (own.exits().count() != 1 || !own.exits().all(leaves_at_end), "one of them may end the loop early"),
        (logical.tree.nodes[0].loops.all().any(is_beside), "each would have to repeat another loop"),
        // The values of such a cycle would seem to stay the same in a thread.
        (in_order(entry, &logical.tree.nodes[0].loops).is_none(), "the kernel jumps into a loop"),
    ];
    obstacles.into_iter().find(|(holds, _)| *holds).map_or(Ok(()), |(_, reason)| Err(reason))
}

/// That a box has at most [`MAX_POINTS`]. No product here overflows.
fn has_few_enough_points(space: &Space) -> Expression {
    let mut lengths = space.sides.iter().map(|side| (side.end.clone() - side.first.clone()).greater(1.into()));
    let first = lengths.next().expect("a box has a side");
    lengths.fold(Expression::from(1), |all, length| all * length).is_at_most(Expression::from(MAX_POINTS).over(first))
}

/// Whether the variable counts by one from a start that differs between threads, but not within one.
fn starts_a_triangle<'m>(own: Loop<'_, 'm>, turns: &Turns<'m>) -> bool {
    turns.step.as_constant() == Some(1) && own.parent().is_none() && turns.start.1.as_number().is_none()
}

/// The axis whose coordinate the variable starts from, if nothing else depends on that or is done outside the loop.
fn strided_axis<'m>(
    logical: &Logical<'_, 'm>,
    own: Loop<'_, 'm>,
    turns: &Turns<'m>,
    intervals: &mut Intervals<'_, '_, 'm>,
) -> Option<Axis> {
    let axis = logical.axes().find(|&axis| turns.start.1 == Form::from(Atom::Logical(axis)))?;
    let reads = Marker::all_in(logical.kernel()).into_iter().filter(|found| found.1 == Marker::Index(axis));
    let is_copy = |user: &Instruction<'m>| user.is_pure() && logical.index().form(**user, *user) == turns.start.1;
    let users = |value: Instruction<'m>| value.uses().into_iter().filter_map(|at| at.user.as_instruction());
    let copies = reachable(reads.map(|found| found.0), |value| users(value).filter(is_copy));
    // Every point of the new box passes the loop's own test.
    let mut is_own_test = |user: Instruction<'m>| {
        let outcomes = user.comparison().into_iter().flat_map(|own| [own, own.inverse()]);
        let mut tests = outcomes.flat_map(|own| Condition(own, user.operand(0), user.operand(1)).both_ways());
        tests.any(|test| intervals.margin(test, user).is_some_and(|margin| margin + 1.into() == turns.span))
    };
    let is_only_start =
        copies.flat_map(users).all(|user| user == turns.variable || is_copy(&user) || is_own_test(user));
    (is_only_start && independence::writes_outside(own).is_empty() && own.header().phis().count() == 1).then_some(axis)
}

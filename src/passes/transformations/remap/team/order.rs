//! Which of a loop's accesses must stay in their order. The others move: loads a few tiles ahead, and stores behind.
//!
//! Only one logical thread's accesses matter, since no other races with it. A barrier still separates turns that are
//! more than [`WINDOW`] apart, so an index that wraps round cannot bring two accesses together if its stride is modest.

use std::collections::{BTreeSet, HashSet};

use super::body::Body;
use super::cut::has_effect;
use super::flow::Flow;
use crate::analysis::index::{Atom, Expression, Form, Index, Range};
use crate::llvm::{Attributes, Instruction, Metadata, Opcode, Place, Value};
use crate::passes::variant::Precondition;

/// No access moves past those of a turn that is this far from its own.
pub(super) const WINDOW: i64 = 1 << 11;
/// The fewest bits that an index may wrap round in.
const INDEX_BITS: u32 = 31;
/// The longest stride, in bytes, that stays within those for a window either way.
const MAX_STRIDE: i64 = (1 << INDEX_BITS) / (2 * WINDOW);
/// How many turns apart two accesses are sought to meet, where the stride is not a constant.
const MAX_LAG: i64 = 4;

/// What is known of the order of one loop's accesses.
#[derive(Default)]
pub(super) struct Order<'m> {
    /// The accesses that the consumer must make itself.
    pub pinned: HashSet<Instruction<'m>>,
    /// What must hold for the others to move.
    pub preconditions: BTreeSet<Precondition>,
}

impl<'m> Order<'m> {
    pub fn of(index: &Index<'_, 'm>, flow: &Flow<'m>, body: &Body<'m>) -> Result<Self, &'static str> {
        let all = || body.instructions.iter().copied();
        if !all().all(Instruction::always_continues) {
            return Err("it calls code that may not return");
        }
        let is_read = |&found: &Instruction<'m>| {
            found.may_read() && found.is_used() && !found.may_write() && !flow.is_scratch(found)
        };
        let (writes, mut order) = (Vec::from_iter(all().filter(|&found| has_effect(flow, found))), Self::default());
        for &write in &writes {
            for other in all().filter(is_read).chain(writes.iter().copied()) {
                if !are_apart(index, write, other) && order.allow_meeting(index, body, write, other).is_none() {
                    order.pinned.extend([write, other]);
                }
            }
        }
        Ok(order)
    }

    /// Succeeds if `other` only loads what a store overwrites later, or is that store and has a new address each turn.
    fn allow_meeting(
        &mut self,
        index: &Index<'_, 'm>,
        body: &Body<'m>,
        store: Instruction<'m>,
        other: Instruction<'m>,
    ) -> Option<()> {
        let is_simple = |access: Instruction<'m>| !access.is_ordered() && !body.is_repeated(access);
        (is_simple(store) && is_simple(other)).then_some(())?;
        let (own, theirs) = (Walk::of(index, body, store)?, Walk::of(index, body, other)?);
        (own.stride == theirs.stride).then_some(())?;
        let gap = theirs.address - own.address;
        // How many turns after the store the other access overlaps it.
        let lags = match gap.as_constant().zip(own.stride.as_constant()) {
            Some((gap, stride)) if gap.abs() <= MAX_STRIDE && (1..=MAX_STRIDE).contains(&stride.abs()) => {
                let overlaps = |lag: &i64| (1 - theirs.size..own.size).contains(&(gap + lag * stride));
                let (nearest, reach) = (-gap / stride, own.size + theirs.size);
                Vec::from_iter((nearest - reach..=nearest + reach).filter(overlaps))
            }
            _ => {
                let lag = (-MAX_LAG..=MAX_LAG).find(|&lag| gap == own.stride.clone() * Form::from(-lag))?;
                let bytes = own.stride.as_constant().is_none().then(|| own.stride.to_expression(|_| None))??;
                let magnitude = bytes.clone().greater(Expression::constant(0) - bytes);
                let is_modest = magnitude.is_within(own.size.max(theirs.size), MAX_STRIDE);
                self.preconditions.insert(Precondition::Holds(is_modest));
                vec![lag]
            }
        };
        let is_harmless = |lag: i64| match other.is(Opcode::Load) {
            true => lag < 0 || (lag == 0 && body.precedes(other, store)),
            false => lag == 0 && other == store,
        };
        lags.into_iter().all(is_harmless).then_some(())
    }
}

/// How a load or a store moves through memory, but for the far moves of an index that wraps round.
struct Walk<'m> {
    address: Form<'m>,
    stride: Form<'m>,
    size: i64,
}

impl<'m> Walk<'m> {
    fn of(index: &Index<'_, 'm>, body: &Body<'m>, access: Instruction<'m>) -> Option<Self> {
        let size = index.tree.module.store_size(access.accessed_type()?).cast_signed();
        let address = index.form(access.address()?, access).without(is_far_wrap);
        let (stride, assumptions) = index.stride(&address, &Atom::Counter(body.counted.header))?;
        assumptions.is_empty().then_some(Self { address, stride, size })
    }
}

/// Whether this is a multiple of 2 to the [`INDEX_BITS`], which an index adds if it wraps round.
pub(super) fn is_far_wrap(atom: &Atom<'_>) -> bool {
    let Atom::Wrap(cast, operand) = *atom else { return false };
    let is_shift = cast.is(Opcode::AShr) || cast.is(Opcode::LShr);
    let shift = if is_shift { cast.operand(1).as_unsigned().unwrap_or(64) as u32 } else { 0 };
    Range::widened_by(cast, operand).is_some_and(|range| range.bits >= INDEX_BITS + shift)
}

/// Whether a write and another access never touch the same bytes, in any turns.
pub(super) fn are_apart<'m>(index: &Index<'_, 'm>, write: Instruction<'m>, other: Instruction<'m>) -> bool {
    let base = |access: Instruction<'m>| base_of(&index.form(access.address()?, access));
    let is_argument = |base: Value<'m>| base.as_parameter().is_some() || base.as_variable().is_some();
    let is_alone = |base: Value<'m>| match base.as_parameter() {
        Some(own) => own.function().has(Place::Parameter(own.index()), "noalias") || index.tree.is_in_struct(base),
        None => base.is(Opcode::Alloca),
    };
    let are_distinct = |(one, other): (Value<'m>, Value<'m>)| {
        one != other && (is_alone(one) && is_argument(other) || is_alone(other) && is_argument(one))
    };
    other.metadata("invariant.load").is_some()
        || are_in_other_scopes(write, other)
        || base(write).zip(base(other)).is_some_and(are_distinct)
        || index.are_independent(write, other)
}

/// The pointer that an address is an offset from.
pub(super) fn base_of<'m>(address: &Form<'m>) -> Option<Value<'m>> {
    address.atoms().find_map(|atom| match *atom {
        Atom::Opaque(value) if value.ty().is_pointer() => Some(value),
        _ => None,
    })
}

/// Reads only the scopes of the launch's buffers, which have names. An inlined function's may hold for one turn alone.
fn are_in_other_scopes<'m>(one: Instruction<'m>, other: Instruction<'m>) -> bool {
    let is_named = |scope: &Metadata<'m>| scope.operands()[0].and_then(Metadata::as_text).is_some();
    let scopes = |access: Instruction<'m>, list| {
        Vec::from_iter(access.metadata(list).into_iter().flat_map(Metadata::operands).flatten().filter(is_named))
    };
    let (own, avoided) = (scopes(one, "alias.scope"), scopes(other, "noalias"));
    !own.is_empty() && own.iter().all(|scope| avoided.contains(scope))
}

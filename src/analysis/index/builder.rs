//! Reads a kernel's values as forms. Scalar evolution says how each loop moves its phis.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use super::{Atom, Expressions, Form, Range};
use crate::analysis::tree::CallTree;
use crate::calls::static_init::{AMONG_TEAMS, AMONG_THREADS, LOWER, SCHEDULE};
use crate::calls::{Axis, Register, Role};
use crate::llvm::{Instruction, Loop, Opcode, Value};

/// How far back from a value its form looks.
const MAX_DEPTH: usize = 64;

/// The forms of one kernel's values, found as they are asked for. They go stale when the kernel is edited.
pub struct Index<'t, 'm> {
    /// The kernel.
    pub tree: &'t CallTree<'m>,
    /// The formulas for the values that are fixed for the launch.
    pub expressions: Expressions<'t, 'm>,
    known: RefCell<HashMap<Value<'m>, Form<'m>>>,
}

impl<'t, 'm> Index<'t, 'm> {
    /// Starts with nothing read.
    pub fn of(tree: &'t CallTree<'m>) -> Self {
        Self { tree, expressions: Expressions::of(tree), known: RefCell::default() }
    }

    /// The form of a value, as one of its users sees it.
    pub fn form(&self, value: Value<'m>, user: Instruction<'m>) -> Form<'m> {
        self.seen_by(value, user, 0)
    }

    /// The same with no [`Atom::Wrap`], if `fits` shows of each number that is widened that it is within its range.
    pub fn without_wraps(
        &self,
        value: Value<'m>,
        user: Instruction<'m>,
        mut fits: impl FnMut(&Form<'m>, Range) -> bool,
    ) -> Option<Form<'m>> {
        let form = self.form(value, user);
        let never_wraps = self.atoms_under(&form, Atom::is_wrap).all(|atom| match atom {
            Atom::Wrap(cast, operand) => Range::widened_by(cast, operand)
                .is_some_and(|range| fits(&self.form(cast.operand(operand), cast).without(Atom::is_wrap), range)),
            _ => true,
        });
        never_wraps.then(|| form.without(Atom::is_wrap))
    }

    /// A form's atoms, and those of the operands of each that `opens` picks, and so on.
    pub fn atoms_under<F: Fn(&Atom<'m>) -> bool>(
        &self,
        form: &Form<'m>,
        opens: F,
    ) -> impl Iterator<Item = Atom<'m>> + use<'_, 't, 'm, F> {
        let (mut pending, mut seen) = (Vec::from_iter(form.atoms().cloned()), HashSet::new());
        std::iter::from_fn(move || {
            let atom = pending.pop()?;
            let (user, operands) = match atom {
                Atom::Wrap(user, operand) => (Some(user), operand..operand + 1),
                Atom::Opaque(value) => (value.as_instruction(), 0..value.operand_count()),
                _ => (None, 0..0),
            };
            if let Some(user) = user.filter(|&user| opens(&atom) && seen.insert((user, operands.clone()))) {
                operands.for_each(|index| pending.extend(self.form(user.operand(index), user).atoms().cloned()));
            }
            Some(atom)
        })
    }

    /// The atoms that pure instructions compute a value from.
    pub fn sources(&self, value: Value<'m>, user: Instruction<'m>) -> impl Iterator<Item = Atom<'m>> {
        let is_computed = |atom: &Atom<'m>| match atom {
            Atom::Opaque(value) => value.as_instruction().is_some_and(Instruction::is_pure),
            _ => atom.is_wrap(),
        };
        self.atoms_under(&self.form(value, user), is_computed).filter(move |atom| !is_computed(atom))
    }

    /// The atom that numbers a loop's iterations, and what it is in the first of them that one thread runs. A GPU's
    /// OpenMP loops, and those with chunks, get plain counters.
    pub fn counter(&self, own: Loop<'_, 'm>) -> (Atom<'m>, Form<'m>) {
        let as_share = |phi| {
            let start = self.form(start_of(phi, own)?, phi).without(Atom::is_wrap);
            let Atom::Opaque(first) = *start.atoms().next().filter(|&atom| start == atom.clone().into())? else {
                return None;
            };
            Some((self.position_from(first).filter(|_| self.tree.is_shared_out(own))?, start))
        };
        let share = own.header().phis().filter(|phi| own.step(**phi) == Some(1)).find_map(as_share);
        share.unwrap_or((Atom::Counter(own.header()), Form::default()))
    }

    /// What stands for an OpenMP loop's iteration, given a share's first. No two loops get the same atom.
    fn position_from(&self, first: Value<'m>) -> Option<Atom<'m>> {
        let schedule = share_starting_at(first).filter(|_| !self.tree.target.is_gpu())?.operand(SCHEDULE);
        let is_alike =
            |call: &Instruction<'m>| Role::of(**call) == Role::StaticInit && call.operand(SCHEDULE) == schedule;
        match (schedule.as_unsigned()?, self.tree.instructions().filter(is_alike).count()) {
            (AMONG_THREADS, 1) => Some(Atom::ThreadIndex(Axis::X)),
            (AMONG_TEAMS, 1) => Some(Atom::BlockIndex(Axis::X)),
            _ => None,
        }
    }

    fn seen_by(&self, value: Value<'m>, user: Instruction<'m>, depth: usize) -> Form<'m> {
        let opaque = || Form::from(Atom::Opaque(value));
        let known = self.known.borrow().get(&value).cloned();
        let form = known.unwrap_or_else(|| {
            // In unreachable code, an instruction may be its own operand.
            self.known.borrow_mut().insert(value, opaque());
            let form = (depth < MAX_DEPTH).then(|| self.read(value, depth + 1)).flatten().unwrap_or_else(opaque);
            self.known.borrow_mut().insert(value, form.clone());
            form
        });
        let own_loop = value.as_instruction().and_then(|found| self.tree.loop_around(found));
        let has_left = own_loop.is_some_and(|own| !own.contains(user.block()));
        if has_left && self.expressions.get(value).is_none() { form + Atom::Exit(value).into() } else { form }
    }

    fn read(&self, value: Value<'m>, depth: usize) -> Option<Form<'m>> {
        let passed = value.as_parameter().and_then(|own| Some((own, self.tree.site_of(own.function())?)));
        if let Some((parameter, site)) = passed {
            return Some(self.seen_by(site.argument(parameter)?, *site.call, depth));
        }
        let is_spread_out = matches!(value.opcode(), Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl));
        let fixed = || self.expressions.get(value).map(|fixed| Atom::Fixed(fixed.sign_extended()).into());
        if let Some(form) = value.as_signed().map(Form::from).or_else(|| (!is_spread_out).then(fixed)?) {
            return Some(form);
        }
        let is_scalar = value.ty().is_pointer() || value.ty().integer_bits().is_some_and(|bits| bits <= 64);
        let instruction = value.as_instruction().filter(|_| is_scalar)?;
        let operand = |value| self.seen_by(value, instruction, depth);
        match (Role::of(value), self.tree.module.base_and_offset(value)) {
            (Role::Register(Register::ThreadIndex, axis), _) => Some(Atom::ThreadIndex(axis).into()),
            (Role::Register(Register::BlockIndex, axis), _) => Some(Atom::BlockIndex(axis).into()),
            (Role::Register(Register::LogicalIndex, axis), _) => Some(Atom::Logical(axis).into()),
            _ if value.is(Opcode::Phi) => {
                let own = self.tree.loop_headed_by(instruction.block())?;
                let step = match own.step(value) {
                    Some(step) => Form::from(step),
                    None => Atom::Fixed(self.expressions.of_evolution(own.growth(value)?)?.sign_extended()).into(),
                };
                let (start, (counter, first)) = (operand(start_of(instruction, own)?), self.counter(own));
                Some(start + step * (Form::from(counter) - first))
            }
            (_, (base, offset)) if base != value => Some(operand(base) + offset.into()),
            _ => Form::of(instruction, |index| operand(value.operand(index))).or_else(fixed),
        }
    }
}

/// The call that shares out an OpenMP loop, if this value is where it starts a team's or a thread's share.
pub(super) fn share_starting_at(first: Value<'_>) -> Option<Value<'_>> {
    let shares_work = |user| matches!(Role::of(user), Role::StaticInit | Role::DistributeStaticInit);
    let slot = first.is(Opcode::Load).then(|| first.operand(0))?;
    slot.uses().into_iter().find(|at| at.index == LOWER && shares_work(at.user)).map(|at| at.user)
}

/// The value with which a phi of a loop's header enters the loop, if there is only one.
pub(super) fn start_of<'m>(phi: Instruction<'m>, own: Loop<'_, 'm>) -> Option<Value<'m>> {
    let mut starts = phi.incoming().into_iter().filter(|&(_, from)| !own.contains(from)).map(|(start, _)| start);
    starts.next().filter(|&first| starts.all(|other| other == first))
}

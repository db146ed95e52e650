//! How a form changes from one thread, block or iteration to the next. Every other counter is taken to stay the same.

use super::{Atom, Form, Index, Operation};
use crate::calls::Axis;
use crate::llvm::{Instruction, Loop, Value};

/// What an answer rests on. The caller must prove it or guard it.
#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Assumption<'m> {
    /// That this operand of an instruction has not wrapped round, and is not poison.
    NoWrap(Instruction<'m>, usize),
    /// That this load gives the same each time that it has the same address.
    Unchanged(Instruction<'m>),
}

/// Where a value may be the same throughout.
#[derive(Clone, Copy)]
pub enum Scope<'t, 'm> {
    /// In all the threads of a launch.
    Launch,
    /// In those of one block.
    Block,
    /// In all the iterations of one run of a loop.
    Loop(Loop<'t, 'm>),
}

impl<'m> Index<'_, 'm> {
    /// How much a form grows when a thread's index, a block's or a counter grows by one.
    pub fn stride(&self, form: &Form<'m>, along: &Atom<'m>) -> Option<(Form<'m>, Vec<Assumption<'m>>)> {
        let is_outside = |value: &Value<'m>| match (value.as_instruction(), along) {
            (Some(found), Atom::Counter(header)) if found.function() == header.function() => {
                self.tree.loop_around(header.terminator()).is_some_and(|own| !own.contains(found.block()))
            }
            _ => value.is_constant() || self.tree.input(*value).is_some_and(|input| self.expressions.is_fixed(input)),
        };
        let may_wrap = |atom: &Atom<'m>| match *atom {
            Atom::Wrap(cast, operand) => self.form(cast.operand(operand), cast).atoms().any(|own| own == along),
            _ => false,
        };
        let opens = |atom: &Atom<'m>| !may_wrap(atom) && !matches!(atom, Atom::Opaque(value) if is_outside(value));

        let ((stride, rest), mut assumptions) = (form.split(along), Vec::new());
        for atom in self.atoms_under(&stride, &opens).chain(self.atoms_under(&rest, &opens)) {
            match &atom {
                _ if atom == *along => return None,
                &Atom::Wrap(cast, operand) if may_wrap(&atom) => assumptions.push(Assumption::NoWrap(cast, operand)),
                Atom::Opaque(value) | Atom::Exit(value) if is_outside(value) => {}
                Atom::Opaque(value) => match value.as_instruction()? {
                    load if load.is_plain_load() => assumptions.push(Assumption::Unchanged(load)),
                    // Some intrinsics read the thread's own state.
                    other if other.is_pure() && (other.as_call().is_none() || Operation::of(*value).is_some()) => {}
                    _ => return None,
                },
                Atom::Exit(_) => return None,
                _ => {}
            }
        }
        Some((stride.without(may_wrap), assumptions))
    }

    /// What it takes for a form to be the same throughout a scope, if it can be shown to be.
    pub fn uniformity(&self, form: &Form<'m>, scope: Scope<'_, 'm>) -> Option<Vec<Assumption<'m>>> {
        let varying = match scope {
            Scope::Launch => {
                [Atom::ThreadIndex, Atom::BlockIndex, Atom::Logical].map(|atom| Axis::ALL.map(atom)).concat()
            }
            Scope::Block => Axis::ALL.map(Atom::ThreadIndex).into(),
            Scope::Loop(own) => vec![self.counter(own).0],
        };
        let is_still = |along| self.stride(form, along).filter(|(stride, _)| stride.0.is_empty()).map(|found| found.1);
        Some(varying.iter().map(is_still).collect::<Option<Vec<_>>>()?.concat())
    }
}

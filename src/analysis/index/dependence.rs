//! Whether two accesses can touch the same bytes, and how many threads or iterations apart.

use super::{Assumption, Atom, Form, Index};
use crate::llvm::{Instruction, Opcode};
use crate::offload::Input;

impl<'m> Index<'_, 'm> {
    /// Whether two accesses through one parameter never meet, in any threads or iterations. This is the GCD test, so
    /// it tells apart the members of a struct, or of the structs in an array. Integers may wrap round, but not
    /// addresses, for which the languages leave that undefined.
    pub fn are_independent(&self, first: Instruction<'m>, second: Instruction<'m>) -> bool {
        let (Some((one, size)), Some((other, other_size))) = (self.bytes(first), self.bytes(second)) else {
            return false;
        };
        let is_parameter = |base| matches!(self.tree.input(base), Some(Input::Parameter(_))) && base.ty().is_pointer();
        let is_base = |atom: &&Atom<'m>| matches!(atom, Atom::Opaque(base) if is_parameter(*base));
        let Some(base) = one.atoms().find(is_base).cloned() else { return false };
        let (one, other) = (one - base.clone().into(), other - base.into());
        let varying = one.0.iter().chain(&other.0).filter(|(_, atoms)| !atoms.is_empty());
        let period = varying.fold(0, |period, term| greatest_common_divisor(period, term.0.abs()));
        (other - one).without(|_| true).as_constant().map(i128::from).is_some_and(|distance| match period {
            0 => distance >= size || distance <= -other_size,
            _ => (size..=period - other_size).contains(&distance.rem_euclid(period)),
        })
    }

    /// How many steps along an index or a counter after `first` the access `second` has the same address. If the stride
    /// is at least as long as the accesses, which the caller must show, they meet at no other distance along it.
    pub fn distance(
        &self,
        first: Instruction<'m>,
        second: Instruction<'m>,
        along: &Atom<'m>,
    ) -> Option<(i64, Vec<Assumption<'m>>)> {
        let (one, other) = (self.bytes(first)?.0, self.bytes(second)?.0);
        let ((stride, some), (_, more)) = (self.stride(&one, along)?, self.stride(&other, along)?);
        let assumptions = [some, more].concat();
        let is_assumed = |atom: &Atom<'m>| match *atom {
            Atom::Wrap(cast, operand) => assumptions.contains(&Assumption::NoWrap(cast, operand)),
            _ => false,
        };
        let (gap, (each, atoms)) = ((one - other).without(is_assumed), stride.0.first()?);
        let steps = gap.0.iter().find(|term| term.1 == *atoms).map_or(0, |term| term.0 / each).try_into().ok()?;
        (gap == stride * Form::from(steps)).then_some((steps, assumptions))
    }

    /// The address and the size of a load, a store or an atomic update.
    pub(super) fn bytes(&self, access: Instruction<'m>) -> Option<(Form<'m>, i128)> {
        let size =
            self.tree.module.store_size(access.accessed_type().or(access.is(Opcode::AtomicRMW).then(|| access.ty()))?);
        Some((self.form(access.address().filter(|_| size > 0)?, access), size.into()))
    }
}

fn greatest_common_divisor(first: i128, second: i128) -> i128 {
    if second == 0 { first } else { greatest_common_divisor(second, first % second) }
}

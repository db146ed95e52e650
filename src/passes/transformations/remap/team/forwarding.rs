//! Keeps in a register what one turn stores and the next one loads, as in `x[i] -= x[i - 1] * a[i]`. LLVM does so for
//! some ways of writing the index only. The store can then wait, since nothing in the loop loads it.

use super::order::are_apart;
use crate::analysis::index::{Atom, Index};
use crate::llvm::{Builder, Instruction, Loop, Opcode, Value};
use crate::passes::transformations::loops::Counted;

/// Gives the uses of each such load to a phi, in a loop that has its entrance. The load stays, unused.
pub(super) fn forward_stores<'m>(index: &Index<'_, 'm>, own: Loop<'_, 'm>) {
    let counted = Counted::of(own).filter(|_| own.instructions().all(Instruction::always_continues));
    let Some(Counted { header, preheader, latch, .. }) = counted else { return };
    let (tree, last) = (index.tree, latch.terminator());
    let runs_once = |access: Instruction<'m>| {
        !access.is_ordered() && tree.loop_around(access) == Some(own) && tree.nodes[0].loops.dominates(access, last)
    };
    let writes = Vec::from_iter(own.instructions().filter(|found| found.may_write()));
    let loads = own.instructions().filter(|&found| found.is(Opcode::Load) && found.is_used() && runs_once(found));
    for load in Vec::from_iter(loads) {
        let near = Vec::from_iter(writes.iter().copied().filter(|&write| !are_apart(index, write, load)));
        if let [store] = near[..]
            && store.is(Opcode::Store)
            && runs_once(store)
            && (is_one_step_behind(index, own, store, load) || follows(index, own, store, load))
            && let builder = tree.module.before(preheader.terminator())
            && let Some(address) = in_first_turn(&builder, own, load.operand(0))
        {
            let phi = tree.module.before(header.instructions().next().expect("a block is not empty")).phi(load.ty());
            load.replace_uses_with(*phi);
            phi.add_incoming(*builder.copy(load, [address]), preheader);
            phi.add_incoming(store.operand(0), latch);
        }
    }
}

/// Whether a load reads exactly what a store wrote in the turn before, by an offset from the same moving address.
fn is_one_step_behind<'m>(
    index: &Index<'_, 'm>,
    own: Loop<'_, 'm>,
    store: Instruction<'m>,
    load: Instruction<'m>,
) -> bool {
    let module = index.tree.module;
    let ((base, stored), (other, loaded)) =
        (module.base_and_offset(store.operand(1)), module.base_and_offset(load.operand(0)));
    let is_next =
        |step: i64| step.unsigned_abs() >= module.store_size(load.ty()) && loaded.wrapping_add(step) == stored;
    base == other && store.accessed_type() == Some(load.ty()) && own.step(base).is_some_and(is_next)
}

/// The same, for two that index one array in the same way, and so wrap round alike.
fn follows<'m>(index: &Index<'_, 'm>, own: Loop<'_, 'm>, store: Instruction<'m>, load: Instruction<'m>) -> bool {
    let read = |access: Instruction<'m>| {
        let element = access.address()?.as_instruction().filter(|found| found.operand_count() == 2)?;
        let (scale, array, wide) = (element.index_scale(1)?, element.operand(0), element.operand(1));
        let cast = wide.opcode().filter(|opcode| matches!(opcode, Opcode::SExt | Opcode::ZExt));
        let is_non_negative = wide.as_instruction().is_some_and(Instruction::promises_non_negative);
        let cast = cast.map(|opcode| if is_non_negative { Opcode::SExt } else { opcode });
        let number = if cast.is_some() { wide.operand(0) } else { wide };
        let is_element = scale == index.tree.module.store_size(access.accessed_type()?).cast_signed();
        let is_fixed = array.as_instruction().is_none_or(|found| !own.contains(found.block()));
        let way = (array, access.accessed_type(), cast, number.ty(), wide.ty());
        (is_element && is_fixed).then(|| (way, index.form(number, access)))
    };
    let Some(((way, stored), (other_way, loaded))) = read(store).zip(read(load)) else { return false };
    let step = index.stride(&loaded, &Atom::Counter(own.header())).filter(|(_, assumptions)| assumptions.is_empty());
    let is_small = |number: i64| (1..128).contains(&number.unsigned_abs());
    way == other_way
        && step.is_some_and(|(step, _)| step.as_constant().is_some_and(is_small) && loaded + step == stored)
}

/// Computes before a loop what a value is in its first turn, if that takes only arithmetic.
fn in_first_turn<'m>(builder: &Builder<'m>, own: Loop<'_, 'm>, value: Value<'m>) -> Option<Value<'m>> {
    let Some(inside) = value.as_instruction().filter(|found| own.contains(found.block())) else { return Some(value) };
    if inside.is(Opcode::Phi) {
        return inside.incoming_from(builder.block());
    }
    inside.is_pure().then_some(())?;
    let operands: Option<Vec<_>> = inside.operands().map(|operand| in_first_turn(builder, own, operand)).collect();
    Some(*builder.copy(inside, operands?))
}

//! Which of the data that a kernel is given it may write, found by following each pointer forwards.

use std::collections::HashSet;

use super::kernel::CallTree;
use super::{PointerUse, pointer_uses};
use crate::llvm::{Instruction, Opcode, Value};
use crate::offload::Written;

/// What a kernel may write through one of its parameters, and through the pointers that it loads from there.
pub fn written_through<'m>(tree: &CallTree<'m>, parameter: Value<'m>) -> Written {
    let Some(reads) = only_reads(parameter).filter(|_| parameter.ty().is_pointer()) else { return Written::ANYTHING };
    let written_by = |read: Instruction<'m>| {
        if !read.is(Opcode::Load) {
            return Written::POINTEES;
        }
        match tree.base_and_offset(read.operand(0)) {
            _ if read.ty().is_pointer() && only_reads(read.value()).is_some() => Written::default(),
            (base, offset) if base == parameter => Written::pointees_at(offset, tree.module.store_size(read.ty())),
            _ => Written::POINTEES,
        }
    };
    reads.into_iter().map(written_by).fold(Written::default(), Written::or)
}

/// The reads through a pointer, if nothing else is done with it. It is followed through variables on the stack,
/// which is how a parallel region shares it.
fn only_reads(pointer: Value<'_>) -> Option<Vec<Instruction<'_>>> {
    let (mut reads, mut variables, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(pointer) = pending.pop() {
        for found in pointer_uses(pointer) {
            match found {
                PointerUse::Read(read) => reads.push(read),
                PointerUse::Escape(at) if at.user.is(Opcode::Store) => {
                    let variable = at.user.operand(1).without_offsets();
                    if variables.insert(variable) {
                        pending.extend(pointers_loaded_from(variable)?);
                    }
                }
                PointerUse::Escape(_) | PointerUse::Write(_) => return None,
            }
        }
    }
    Some(reads)
}

/// Every load from a variable on the stack, if it is read in no other way, and only as pointers.
fn pointers_loaded_from(variable: Value<'_>) -> Option<Vec<Value<'_>>> {
    let uses = variable.is(Opcode::Alloca).then(|| pointer_uses(variable))?;
    let loads = uses.into_iter().filter_map(|found| match found {
        PointerUse::Write(write) if write.is(Opcode::Store) => None,
        PointerUse::Read(read) if read.is(Opcode::Load) && read.ty().is_pointer() => Some(Some(read.value())),
        _ => Some(None),
    });
    loads.collect()
}

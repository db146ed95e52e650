//! Cuts short the CUDA and HIP copies whose bytes nothing can read.

use std::collections::HashMap;

use crate::analysis::{PointerUse, pointer_uses};
use crate::llvm::{Instruction, Module, Opcode, Value};
use crate::offload::Memcpy;
use crate::passes::{Pass, Remark, Report};

const ALLOCATE: &[&str] = &["malloc", "calloc", "aligned_alloc", "_Znwm", "_Znam"];
const FREE: &[&str] = &["free", "_ZdlPv", "_ZdaPv", "_ZdlPvm", "_ZdaPvm"];

type Copies<'m> = HashMap<Value<'m>, Memcpy<'m>>;

pub(super) fn cut_short(host: &Module, report: &mut Report) {
    let all = Memcpy::all_in(host);
    let copies: Copies<'_> = all.iter().map(|&copy| (copy.call.value(), copy)).collect();
    let reason = |copy| match () {
        () if is_never_read(copy, &copies) => Some("the host never reads it"),
        () if is_overwritten(copy, &copies) => Some("the next copy overwrites it"),
        () => None,
    };
    let dead: Vec<_> = all.iter().filter_map(|&copy| Some((copy, reason(copy)?))).collect();
    for (copy, reason) in dead {
        copy.cut_short(host);
        report
            .remarks
            .push(Remark::applied(Pass::Transfers, format!("drops a copy: {reason}")).at(copy.call.location()));
    }
}

fn is_never_read<'m>(copy: Memcpy<'m>, copies: &Copies<'m>) -> bool {
    let calls = |value: Value<'m>, names: &[&str]| {
        let callee = value.as_call().and_then(|call| call.callee());
        callee.is_some_and(|callee| !callee.is_definition() && names.contains(&&*callee.name()))
    };
    let only_fills = |found: PointerUse<'m>| match found {
        PointerUse::Write(write) => {
            write.is(Opcode::Store)
                || write.as_call().is_some_and(|call| call.is_memory_intrinsic())
                || calls(*write, FREE)
        }
        PointerUse::Escape(at) => calls(at.user, FREE) || at.index == 0 && copies.contains_key(&at.user),
        PointerUse::Read(_) => false,
    };
    let object = copy.target().without_offsets();
    let is_private = calls(object, ALLOCATE) || object.as_variable().is_some_and(|variable| variable.is_local());
    copy.is_to_host() && is_private && pointer_uses(object).into_iter().all(only_fills)
}

/// Whether the next thing that the host does, but for reading its own variables, is another copy to the same bytes.
fn is_overwritten<'m>(copy: Memcpy<'m>, copies: &Copies<'m>) -> bool {
    let variable_read_by = |value: Value<'m>| {
        let load = value.as_instruction().filter(|load| load.is_plain_load() && load.block() == copy.call.block())?;
        Some(load.operand(0)).filter(|variable| variable.is(Opcode::Alloca))
    };
    let is_idle = |next: &Instruction<'m>| next.is_pure() || variable_read_by(next.value()).is_some();
    let next = std::iter::successors(copy.call.next(), |next| next.next()).find(|next| !is_idle(next));
    let Some(&next) = next.and_then(|next| copies.get(&next.value())) else { return false };

    // Two loads of one variable are equal if only the first copy, which writes to a device, lies between them.
    let is_reloaded = variable_read_by(copy.target())
        .is_some_and(|first| Some(first) == variable_read_by(next.target()))
        && [copy, next].iter().all(|copy| {
            let earlier = std::iter::successors(copy.call.previous(), |earlier| earlier.previous());
            earlier.take_while(is_idle).any(|earlier| earlier.value() == copy.target())
        });
    copy.is_to_device()
        && next.is_to_device()
        && copy.size() == next.size()
        && (copy.target() == next.target() || is_reloaded)
}

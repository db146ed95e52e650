//! What a kernel's atomic updates can tell of where and when its threads run.

use crate::analysis::kernel::{Access, Accesses, CallTree, Origin, Pairs};
use crate::llvm::{Function, Instruction, Opcode, Update};
use crate::offload::Target;
use crate::passes::rounding;

/// What the targets call the scopes that take in every thread of a launch.
const WIDE_SCOPES: [&str; 5] = ["", "one-as", "device", "agent", "agent-one-as"];

/// Why an instruction lets the order of the threads show, if it is an atomic that does so by itself.
pub fn shows_order(instruction: Instruction<'_>) -> Option<&'static str> {
    match instruction.is(Opcode::AtomicRMW) {
        true if !instruction.commutes() => Some("the order of its atomics shows"),
        true if instruction.is_used() => Some("it uses the result of an atomic"),
        _ => None,
    }
}

/// Whether an update is also a fence, and so may tell the host or another kernel that its thread's stores are done.
/// Clang gives CUDA's atomics the strongest ordering, but the back end makes them relaxed.
pub fn orders_others<'m>(tree: &CallTree<'m>, update: Instruction<'m>) -> bool {
    !(update.is_relaxed_atomic() || (tree.target == Target::Nvptx && update.is_basic_update()))
}

/// Whether an update is atomic only among threads of one block, which must then stay together.
pub fn is_within_block(update: Instruction<'_>) -> bool {
    !WIDE_SCOPES.iter().any(|scope| update.is_scoped_to(scope))
}

/// The buffers that must be disjoint for updates of different kinds never to meet, since their order would then show.
/// None need be if it shows anyway, or in shared memory: the threads concerned do not move.
pub fn conditions_for_any_order(tree: &CallTree<'_>) -> Result<Pairs, &'static str> {
    const MAY_MEET: &str = "atomics of different kinds may meet, and their order would show";
    let everything = rounding::with_callees([tree.kernel()]).into_iter().flat_map(Function::instructions);
    let updates = Vec::from_iter(everything.filter(|found| found.is(Opcode::AtomicRMW)));
    let is_one_kind = updates.iter().all(|&update| are_alike(update, updates[0]));
    if is_one_kind || tree.kernel().instructions().any(|found| shows_order(found).is_some()) {
        return Ok(Pairs::new());
    }
    let accesses = Accesses::of(tree);
    let access = |&update| accesses.all.iter().find(|access| access.instruction == update);
    let mut pending: Vec<_> = updates.iter().map(access).collect::<Option<_>>().ok_or(MAY_MEET)?;
    pending.retain(|access| access.origins != [Origin::Scratch].into());
    let mut pairs = Pairs::new();
    while let Some(one) = pending.pop() {
        for other in pending.iter().filter(|other| !are_alike(one.instruction, other.instruction)) {
            if !are_at_different_places(tree, [one, other]) {
                pairs.extend(accesses.separation(one, other).ok_or(MAY_MEET)?);
            }
        }
    }
    Ok(pairs)
}

fn are_alike<'m>(one: Instruction<'m>, other: Instruction<'m>) -> bool {
    let kind = |own: Instruction<'m>| own.update().map(|kind| if kind == Update::Sub { Update::Add } else { kind });
    (kind(one), one.ty()) == (kind(other), other.ty())
}

/// Whether two updates are of different variables, or of different members of one variable or buffer.
fn are_at_different_places<'m>(tree: &CallTree<'m>, updates: [&Access<'m>; 2]) -> bool {
    let variables = updates.map(|own| own.pointer.without_offsets().as_variable());
    let [(base, offset), (other_base, other_offset)] = updates.map(|own| tree.module.base_and_offset(own.pointer));
    let lower = updates[usize::from(other_offset < offset)].instruction;
    let is_same_base = base == other_base && (base.is_constant() || tree.input(base).is_some());
    matches!(variables, [Some(one), Some(other)] if one != other)
        || (is_same_base && offset.abs_diff(other_offset) >= tree.module.store_size(lower.ty()))
}

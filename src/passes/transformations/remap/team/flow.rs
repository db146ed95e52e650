//! What each instruction needs, and which of them are a logical thread's own.

use std::collections::{HashMap, HashSet};

use crate::analysis::kernel::CallTree;
use crate::analysis::{Control, PointerUse, pointer_uses, reachable};
use crate::llvm::{Instruction, Opcode, Value};
use crate::passes::transformations::remap::logical::Marker;

/// The dependences of a kernel in logical form, through values, branches and scratch variables.
pub struct Flow<'m> {
    pub control: Control<'m>,
    /// For each access to a variable that lives for less than one turn of a loop, the stores to that variable.
    scratch: HashMap<Instruction<'m>, Vec<Instruction<'m>>>,
    /// The other addresses that mean something else in each thread.
    private: HashSet<Value<'m>>,
    varying: HashSet<Instruction<'m>>,
}

impl<'m> Flow<'m> {
    pub fn of(tree: &CallTree<'m>) -> Result<Self, &'static str> {
        let (kernel, mut scratch, mut private) = (tree.kernel(), HashMap::new(), HashSet::new());
        let structs = kernel.parameters().filter(|own| tree.is_by_value(own.index())).map(|own| own.value());
        for variable in structs.chain(kernel.instructions().map(|found| *found).filter(|at| at.is(Opcode::Alloca))) {
            if pointer_uses(variable).iter().any(|found| matches!(found, PointerUse::Escape(_))) {
                return Err("the address of a thread's own variable is kept");
            }
            // Every thread has the same in a struct that is passed by value, but at an address of its own.
            let is_constant = variable.as_parameter().is_some();
            if let Some(accesses) = scratch_accesses(tree, variable) {
                let stores = Vec::from_iter(accesses.iter().copied().filter(|access| access.is(Opcode::Store)));
                scratch.extend(accesses.into_iter().map(|access| (access, stores.clone())));
            } else {
                private.extend(derived(variable).filter(|at| !is_constant || at.without_offsets() != variable));
            }
        }

        let mut flow = Self { control: Control::of(kernel), scratch, private, varying: HashSet::new() };
        let inside = kernel.blocks().next().map(|entry| entry.terminator());
        let all = Vec::from_iter(kernel.instructions().filter(|&found| Some(found) != inside));
        let differs = |found: Instruction<'m>| {
            matches!(Marker::of(*found), Some(Marker::Index(_))) || flow.is_private(found) || flow.is_scratch(found)
        };
        flow.varying = dependants(&all, |found| flow.needs(found), differs);
        Ok(flow)
    }

    /// The instructions that must have run for this one to give its result, and to run at all.
    pub fn needs(&self, instruction: Instruction<'m>) -> Vec<Instruction<'m>> {
        let mut needs = Vec::from_iter(instruction.operands().filter_map(Value::as_instruction));
        needs.extend(self.control.deciders(instruction.block()));
        if instruction.is(Opcode::Phi) {
            needs.extend(instruction.incoming().iter().map(|(_, from)| from.terminator()));
        }
        needs.extend(self.scratch.get(&instruction).filter(|_| instruction.is(Opcode::Load)).into_iter().flatten());
        needs
    }

    /// Whether this accesses a variable that starts afresh in each turn, so that any thread's copy will do.
    pub fn is_scratch(&self, instruction: Instruction<'m>) -> bool {
        self.scratch.contains_key(&instruction)
    }

    /// Whether this uses an address that only its own thread can.
    pub fn is_private(&self, instruction: Instruction<'m>) -> bool {
        instruction.operands().chain([*instruction]).any(|value| self.private.contains(&value))
    }

    /// Whether two logical threads may disagree on its result, or on whether it runs. They load the same from one
    /// address, since no valid kernel writes what another thread reads.
    pub fn varies(&self, instruction: Instruction<'m>) -> bool {
        self.varying.contains(&instruction)
    }
}

/// Those of some instructions that `is_source` picks, and those that need one of them, however indirectly.
pub(super) fn dependants<'m>(
    all: &[Instruction<'m>],
    needs: impl Fn(Instruction<'m>) -> Vec<Instruction<'m>>,
    is_source: impl Fn(Instruction<'m>) -> bool,
) -> HashSet<Instruction<'m>> {
    let mut users: HashMap<_, Vec<_>> = HashMap::new();
    for &user in all {
        needs(user).into_iter().for_each(|needed| users.entry(needed).or_default().push(user));
    }
    let sources = all.iter().copied().filter(|&found| is_source(found));
    reachable(sources, |found| users.remove(&found).unwrap_or_default()).collect()
}

/// A variable's address, and those that are computed from it.
fn derived<'m>(variable: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    let is_derived = |user: &Value<'m>| user.ty().is_pointer() && !user.is(Opcode::Load);
    reachable([variable], move |pointer| pointer.uses().into_iter().map(|at| at.user).filter(is_derived))
}

/// The loads and stores of a variable whose life begins anew before each of them, in the same outermost loop. The slow
/// path of `sinf` has one.
fn scratch_accesses<'m>(tree: &CallTree<'m>, variable: Value<'m>) -> Option<Vec<Instruction<'m>>> {
    let mut calls = variable.uses().into_iter().filter_map(|at| at.user.as_call());
    let start = *calls.find(|call| call.callee_name().starts_with("llvm.lifetime.start"))?;
    let own = tree.loop_around(start)?.outwards().last()?;
    let is_fresh = |access: &Instruction<'m>| {
        access.accessed_type().is_some()
            && own.contains(access.block())
            && tree.nodes[0].loops.dominates(start, *access)
    };
    let as_access = |found| match found {
        PointerUse::Read(access) | PointerUse::Write(access) => Some(access).filter(is_fresh),
        PointerUse::Escape(_) => None,
    };
    let is_direct = |at: Value<'m>| {
        at.without_offsets() == variable || at.as_instruction().is_some_and(|found| own.contains(found.block()))
    };
    derived(variable).all(is_direct).then(|| pointer_uses(variable).into_iter().map(as_access).collect())?
}

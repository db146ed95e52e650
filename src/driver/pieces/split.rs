//! Chooses what goes in each piece.
//!
//! A *region* is the body of an OpenMP `teams` or `parallel` construct. Only the runtime calls it, so it is never
//! inlined, and loses little by being compiled apart. It takes a private copy of the functions and constants that it
//! needs. One that needs something that cannot be copied, such as a private variable, stays where it is.

use std::collections::{BTreeMap, HashSet};

use crate::llvm::{Function, Global, Instruction, Module, Value};

/// Fewer regions than this are compiled too quickly to gain.
const MIN_REGIONS: usize = 8;
const REGIONS_IN_A_PIECE: usize = 8;
/// Keeps a symbol that was private from meeting one of the same name in another object.
const SHARED_SUFFIX: &str = ".shared";
/// How the names of the runtime's locks begin. No optimisation can see into one, so sharing it costs nothing.
const LOCK: &str = ".gomp_critical_user_";

/// The pieces of one module.
pub(super) struct Split {
    /// The bitcode of each.
    pub pieces: Vec<Vec<u8>>,
    regions: HashSet<String>,
}

/// A region, and all that it needs of its module.
struct Region<'m> {
    body: Function<'m>,
    copied: Vec<Global<'m>>,
    locks: Vec<Global<'m>>,
}

impl Split {
    /// Copies regions out. The module stays whole, though some of its private symbols become hidden ones.
    pub fn of(module: &Module) -> Option<Self> {
        let defines_nothing = |line: &str| line.trim().is_empty() || line.trim().starts_with(".globl");
        if module.has_flag("Code Model") || !module.top_level_assembly().lines().all(defines_nothing) {
            return None;
        }
        let regions: Vec<_> =
            module.functions().filter(|&body| is_outermost_region(body)).filter_map(Region::of).collect();
        if regions.len() < MIN_REGIONS {
            return None;
        }
        for &symbol in regions.iter().flat_map(|region| region.locks.iter().chain([&*region.body])) {
            if symbol.is_local() {
                symbol.set_name(&(symbol.name() + SHARED_SUFFIX));
                symbol.share_within_link();
            }
        }

        // An edit to one file then changes only that file's pieces.
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for region in &regions {
            by_file.entry(region.body.location().map(|location| location.file)).or_default().push(region);
        }
        let groups = by_file.values().flat_map(|regions| regions.chunks(REGIONS_IN_A_PIECE));
        Some(Self {
            pieces: groups.map(|group| module.copy_out(&definitions(group))).collect(),
            regions: regions.iter().map(|region| region.body.name()).collect(),
        })
    }

    /// Leaves only the declarations of the regions.
    pub fn remove_from(&self, module: &mut Module) {
        module.make_declarations(|symbol| self.regions.contains(&symbol.name()));
        module.run_passes("globaldce").expect("LLVM has this pass");
    }
}

fn definitions<'m>(regions: &[&Region<'m>]) -> Vec<Global<'m>> {
    let copied = regions.iter().flat_map(|region| &region.copied).copied().filter(|symbol| symbol.is_local());
    let mut seen = HashSet::new();
    regions.iter().map(|region| *region.body).chain(copied).filter(|&symbol| seen.insert(symbol)).collect()
}

fn is_region(function: Function<'_>) -> bool {
    let forks = |user: Value<'_>| user.as_call().is_some_and(|call| call.callee_name().starts_with("__kmpc_fork_"));
    function.is_local() && function.is_used() && function.uses().iter().all(|at| forks(at.user))
}

fn is_outermost_region(function: Function<'_>) -> bool {
    let is_in_region = |user: Value<'_>| user.as_instruction().is_some_and(|fork| is_region(fork.function()));
    is_region(function) && !function.uses().iter().all(|at| is_in_region(at.user))
}

impl<'m> Region<'m> {
    fn of(body: Function<'m>) -> Option<Self> {
        let mut region = Self { body, copied: Vec::new(), locks: Vec::new() };
        let (mut pending, mut seen) = (vec![body.value()], HashSet::new());
        while let Some(value) = pending.pop() {
            if !seen.insert(value) {
                continue;
            }
            match value.as_global() {
                Some(symbol) if !symbol.is_definition() => continue,
                Some(lock) if lock.name().starts_with(LOCK) && lock.is_local() => region.locks.push(lock),
                Some(symbol) if is_exported_variable(symbol) => continue,
                Some(symbol) if can_be_copied(symbol) => region.copied.push(symbol),
                Some(_) => return None,
                // The address of a block is the one constant with an operand that is not a constant.
                None if !value.is_constant() => return None,
                None => {}
            }
            pending.extend(value.operands());
            for instruction in value.as_function().into_iter().flat_map(Function::instructions) {
                is_movable(instruction).then_some(())?;
                pending.extend(instruction.operands().filter(|operand| operand.is_constant()));
            }
        }
        Some(region)
    }
}

/// Other objects may use such a variable already, so the optimiser assumes nothing about it.
fn is_exported_variable(symbol: Global<'_>) -> bool {
    symbol.as_variable().is_some_and(|variable| !symbol.is_discardable() && variable.constant_contents().is_none())
}

fn can_be_copied(symbol: Global<'_>) -> bool {
    let is_constant = symbol.as_variable().is_some_and(|variable| variable.constant_contents().is_some());
    let is_safe = match symbol.as_function() {
        Some(function) => symbol.is_address_unimportant() || is_only_called(function),
        None => is_constant && symbol.is_address_unimportant(),
    };
    is_safe && symbol.is_local() && symbol.section().is_empty()
}

fn is_only_called(function: Function<'_>) -> bool {
    function.uses().iter().all(|at| {
        at.user
            .as_call()
            .is_some_and(|call| at.index >= call.argument_count() || call.callee_name().starts_with("__kmpc_"))
    })
}

/// Assembly may define symbols or name private ones, and a test of a type needs the whole program.
fn is_movable(instruction: Instruction<'_>) -> bool {
    let tests_type = |name: String| name.starts_with("llvm.type.") || name.starts_with("llvm.public.type.");
    !instruction.as_call().is_some_and(|call| call.is_assembly() || tests_type(call.callee_name()))
}

//! Refuses what a device cannot run, if a kernel can reach it.

use rustc_hash::FxHashSet;

use super::error::{Cause, Obstacle, StdparError};
use super::reach::Reach;
use super::{CONSTANT_MEMORY, GLOBAL_MEMORY};
use crate::llvm::{Call, Function, Global, Instruction, Module, Opcode, Variable};
use crate::offload::Target;

/// clang turns what it cannot compile for the device into a call to a function whose name ends in this.
const UNSUPPORTED: &str = "__hipstdpar_unsupported";
const THROWS: [&str; 2] = ["__cxa_throw", "__cxa_rethrow"];
const AMDGPU_MNEMONICS: [&str; 9] =
    ["s_", "v_", "ds_", "flat_", "global_", "scratch_", "buffer_", "tbuffer_", "image_"];

pub(super) fn check<'d>(device: &'d Module, reach: &Reach<'d>) -> Result<(), StdparError> {
    let target = Target::of(device);
    for symbol in reach.symbols() {
        if let Some(cause) = fault_of_symbol(symbol, target, reach) {
            return Err(reach.error(symbol, cause));
        }
        for instruction in symbol.as_function().into_iter().flat_map(|function| function.instructions()) {
            if let Some(cause) = fault_of_instruction(instruction, target) {
                return Err(StdparError { location: instruction.location(), ..reach.error(symbol, cause) });
            }
        }
    }
    if let Some(vtable) = reach.symbols().find(|&symbol| is_empty_vtable(symbol))
        && reach.symbols().filter_map(|symbol| symbol.as_function()).flat_map(Function::calls).any(is_virtual)
    {
        return Err(reach.error(vtable, Cause::EmptyVtable));
    }
    let early = reach.outside_launches().find(|symbol| reach.depends_on_host(symbol.value()));
    early.map_or(Ok(()), |symbol| Err(reach.error(symbol, Obstacle::Constructor)))
}

fn fault_of_symbol<'d>(symbol: Global<'d>, target: Target, reach: &Reach<'d>) -> Option<Cause> {
    let is_host_constant =
        symbol.ty().address_space() == Some(CONSTANT_MEMORY) && reach.depends_on_host(symbol.value());
    match (symbol.as_variable(), symbol.as_function()) {
        (Some(variable), _) if variable.is_thread_local() => Some(Cause::ThreadLocal),
        _ if is_host_constant && target == Target::Nvptx => Some(Obstacle::ConstantMemory.into()),
        (None, None) if !symbol.is_alias() => Some(Cause::Ifunc),
        _ => None,
    }
}

fn fault_of_instruction(instruction: Instruction<'_>, target: Target) -> Option<Cause> {
    if matches!(instruction.opcode()?, Opcode::Invoke | Opcode::LandingPad | Opcode::Resume) {
        return Some(Cause::Exception);
    }
    let call = instruction.as_call()?;
    if let Some(text) = call.assembly() {
        return (!is_for_device(&text, target)).then_some(Cause::Assembly(text));
    }
    let callee = call.callee_name();
    match callee.split_once(UNSUPPORTED) {
        Some(("__ASM", _)) => Some(Cause::Assembly(text_argument(call).unwrap_or_default())),
        Some((construct, _)) => Some(Cause::Unsupported(construct.to_owned())),
        None => THROWS.contains(&&*callee).then_some(Cause::Exception),
    }
}

/// clang puts null in a device's vtable for each virtual function that is not marked `__device__`.
fn is_empty_vtable(symbol: Global<'_>) -> bool {
    let contents = symbol.as_variable().filter(|_| symbol.name().starts_with("_ZTV")).and_then(Variable::initialiser);
    contents.is_some_and(|contents| {
        contents.unseen_parts(&mut FxHashSet::default()).iter().all(|part| part.as_function().is_none())
    })
}

/// Only a vtable holds a function's address as a pointer to global memory.
fn is_virtual(call: Call<'_>) -> bool {
    call.operand(call.operand_count() - 1).ty().address_space() == Some(GLOBAL_MEMORY)
}

fn text_argument(call: Call<'_>) -> Option<String> {
    let argument = call.arguments().next()?.without_pointer_casts();
    argument.as_variable().map_or(Some(argument), |variable| variable.initialiser())?.as_c_string()
}

/// Whether assembly looks like the device's own, which its libraries use. Its assembler has the last word.
fn is_for_device(assembly: &str, target: Target) -> bool {
    let mut lines = assembly.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with([';', '/']));
    let Some(first) = lines.next() else { return true };
    match target {
        Target::Nvptx => {
            assembly.contains(';') && first.contains(['.', '{']) || ["trap;", "exit;", "brkpt;"].contains(&first)
        }
        _ => assembly.split_whitespace().any(|word| AMDGPU_MNEMONICS.iter().any(|start| word.starts_with(start))),
    }
}

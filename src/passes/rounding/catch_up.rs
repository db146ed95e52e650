//! Gives a function with an [`obstacle`] the vectorising and unrolling that its compile held back.
//!
//! Such a function has no clone. But the link would vectorise and unroll it in another order than stock clang does, and
//! its results depend on that.
//!
//! Under link-time optimisation stock clang does both twice, which can make a kernel faster. So a kernel that is expected
//! to run as it is catches up too.

use std::collections::HashSet;

use super::doubts::{LEFT_TO_ASSEMBLER, obstacle};
use super::stock::Group;
use super::{StockBuild, files, fusion, protect, trial, with_callees};
use crate::llvm::{self, Attributes, Function, Instruction, Module, Place};
use crate::module::{DeviceId, HeterogeneousModule};
use crate::passes::Options;

/// On a function: the linker's optimiser must pass it over. `native/plugin.cpp` sees to that.
const FINISHED: &str = "hetlink-finished";

/// Whether a module must be compiled by a linker that has our plugin.
pub fn needs_plugin(module: &Module) -> bool {
    module.functions().any(|function| function.text(Place::Function, FINISHED).is_some())
}

pub(in crate::passes) fn catch_up(
    module: &mut HeterogeneousModule,
    kernels: &[String],
    options: &Options,
) -> Result<(), llvm::Error> {
    let parts = module.parts_mut().filter(|_| options.stock.is_at_link);
    llvm::in_parallel(parts, |(id, part)| catch_up_in(part, id, kernels, options)).into_iter().collect()
}

fn catch_up_in(part: &mut Module, id: DeviceId, kernels: &[String], options: &Options) -> Result<(), llvm::Error> {
    let back_ends = options.stock.back_ends(part, id);
    let kernels = kernels.iter().filter_map(|name| part.function(name)).filter(|kernel| kernel.is_definition());
    let as_they_are = with_callees(kernels).into_iter().filter(|&function| back_ends.of(function).has_lto);
    let behind_in_lto = HashSet::<_>::from_iter(as_they_are.chain(fusion::free_across_calls(part, &back_ends)));
    // What `ptxas` fuses cannot be written out, and it is likeliest to fuse the same in a loop that is unrolled once.
    let is_behind = |&function: &Function<'_>| {
        behind_in_lto.contains(&function)
            || obstacle(&[function], options)
                .is_some_and(|reason| back_ends.of(function).has_lto || reason != LEFT_TO_ASSEMBLER)
    };
    let was_held_back = |&function: &Function<'_>| {
        function.is_definition()
            && StockBuild::recorded_on(function).is_some()
            && !function.has(Place::Function, "optnone")
    };
    let groups = back_ends.group(part.functions().filter(was_held_back).filter(is_behind)).into_iter();
    let names = |functions: Vec<Function<'_>>| Vec::from_iter(functions.iter().map(|function| function.name()));
    for (group, names) in Vec::from_iter(groups.map(|(group, functions)| (group, names(functions)))) {
        let hidden = files::hide_constants_from(part, group.unit);
        part.optimise_late(group.back_end, &names)?;
        files::reveal_constants(part, &hidden);
        if !group.back_end.has_lto {
            settle(part, group, &names, options)?;
        }
    }
    Ok(())
}

/// Stock's build is finished at this point, so each copy of a sum has one answer, and nothing more may be folded.
fn settle(part: &Module, group: Group, names: &[String], options: &Options) -> Result<(), llvm::Error> {
    let functions = Vec::from_iter(names.iter().filter_map(|name| part.function(name)));
    functions.iter().copied().for_each(fusion::remove_marks);
    trial::mark_fusions_as_they_stand(part, group, &functions)?;
    // No fence can keep the order of fast maths, since the back end must still change it as it does for stock clang.
    let is_finished =
        |function: &&Function<'_>| options.same_bits && function.instructions().any(Instruction::is_fast_math);
    functions.iter().filter(is_finished).for_each(|function| function.add_text(Place::Function, FINISHED, ""));
    protect(part, functions.into_iter().filter(|&function| fusion::uncertainty(function).is_none()));
    Ok(())
}

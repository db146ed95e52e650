//! Folds the device variables that nothing can change.
//!
//! The host reaches a device variable only through the address of its own copy, under OpenMP.
//! If that address goes nowhere, and no kernel writes the variable, it holds the device image's initialiser for good.

use std::collections::BTreeSet;

use super::{Options, Pass, Remark, Report, rounding};
use crate::analysis::{PointerUse, pointer_uses};
use crate::llvm::{self, Attributes, Function, Module, Place, Variable};
use crate::module::{Devices, HeterogeneousModule};
use crate::offload::{Program, Registration, Runtime, is_only_listed};

/// Clang registers a `link` variable by a pointer to it, whose name ends so.
const POINTER_SUFFIX: &str = "_decl_tgt_ref_ptr";

pub(super) fn fold(
    module: &mut HeterogeneousModule,
    options: &Options,
    report: &mut Report,
) -> Result<(), llvm::Error> {
    let folded = choose(module, options, report);
    module.devices.values_mut().try_for_each(|device| make_constant(device, &folded))
}

/// The names of the variables that can be folded.
fn choose(module: &HeterogeneousModule, options: &Options, report: &mut Report) -> Vec<String> {
    let (program, mut folded) = (Program::decode(&module.host, &module.devices), Vec::new());
    for variable in &program.variables {
        let copies = copies(variable, &module.devices);
        if copies.iter().all(|copy| copy.constant_contents().is_some()) {
            continue;
        }
        let name = variable.demangled_name().replace(POINTER_SUFFIX, "");
        let obstacle = obstacle(variable, &copies, &program, options)
            .or_else(|| is_named_in_assembly(&variable.name, &module.devices).then_some("inline assembly names it"))
            .or_else(|| copies.iter().find_map(|&copy| rounding::obstacle(&functions_that_may_learn(copy), options)));
        if let Some(reason) = obstacle {
            report.remarks.push(Remark::declined(Pass::DeviceGlobals, format!("`{name}` is not folded: {reason}")));
        } else {
            folded.push(variable.name.clone());
            let message = format!("`{name}` is folded to its initialiser: nothing can change it");
            report.remarks.push(Remark::applied(Pass::DeviceGlobals, message));
        }
    }
    folded
}

/// The constants are propagated at once, so that it is plain which fences they reach.
fn make_constant(device: &mut Module, names: &[String]) -> Result<(), llvm::Error> {
    let mut learners = BTreeSet::new();
    for variable in names.iter().filter_map(|name| device.variable(name)) {
        let functions = functions_that_may_learn(variable);
        rounding::protect(device, functions.iter().copied());
        variable.make_constant();
        let is_optimised = |function: &&Function<'_>| !function.has(Place::Function, "optnone");
        learners.extend(functions.iter().filter(is_optimised).map(|function| function.name()));
    }
    learners.iter().try_for_each(|name| device.run_function_passes(name, "sccp"))
}

fn functions_that_may_learn(variable: Variable<'_>) -> Vec<Function<'_>> {
    let readers = pointer_uses(variable.value()).into_iter().filter_map(|found| match found {
        PointerUse::Read(load) => Some(load.function()),
        _ => None,
    });
    rounding::with_callees(rounding::with_callers(readers))
}

/// Assembly can name a symbol in its text, where LLVM does not see a use.
fn is_named_in_assembly(name: &str, devices: &Devices) -> bool {
    let mut calls = devices.values().flat_map(Module::functions).flat_map(Function::calls);
    calls.any(|call| call.assembly().is_some_and(|text| text.contains(name)))
}

fn copies<'d>(variable: &Registration<'_>, devices: &'d Devices) -> Vec<Variable<'d>> {
    devices.values().filter_map(|device| device.variable(&variable.name)).collect()
}

fn obstacle(
    variable: &Registration<'_>,
    copies: &[Variable<'_>],
    program: &Program<'_>,
    options: &Options,
) -> Option<&'static str> {
    let is_passed_on = pointer_uses(variable.host.value()).into_iter().any(|found| match found {
        PointerUse::Escape(at) => !variable.is_made_by(at.user) && !is_only_listed(at.user),
        // A runtime's function may be declared as keeping no copy of the address.
        PointerUse::Read(access) | PointerUse::Write(access) => {
            access.as_call().is_some_and(|call| !call.is_memory_intrinsic())
        }
    });
    let is_written = copies.iter().flat_map(|copy| pointer_uses(copy.value())).any(|found| match found {
        PointerUse::Read(load) => load.is_ordered(),
        PointerUse::Write(_) => true,
        PointerUse::Escape(at) => !is_only_listed(at.user),
    });
    [
        (
            !variable.is_plain || program.has_unified_memory || variable.name.ends_with(POINTER_SUFFIX),
            "the runtime decides where it is",
        ),
        (variable.runtime != Runtime::OpenMp, "the driver can look it up by name"),
        (!variable.host.is_local() || !options.sees_all_device_code, "code that hetlink cannot see may use it"),
        (!copies.iter().all(|copy| copy.is_final()), "another definition may take its place"),
        (is_passed_on, "the host may copy to it"),
        (is_written, "a kernel may write it"),
    ]
    .into_iter()
    .find_map(|(holds, reason)| holds.then_some(reason))
}

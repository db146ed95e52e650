//! Checks a heterogeneous module: each part by LLVM's verifier, and the rules between the parts.

use std::collections::HashSet;

use super::foreign::Reference;
use super::layout::check_compatible;
use super::{DeviceId, Error, HeterogeneousModule, ListedKernel};
use crate::llvm::{self, Global, Instruction, Module, Opcode, Parameter, Use, Value};

impl HeterogeneousModule {
    /// Runs LLVM's verifier on each part. An alias or ifunc may lead to another device, as the formats allow.
    pub fn verify(&self) -> Result<(), Error> {
        llvm::on_each_module(self.parts(), verify_part).into_iter().collect()
    }

    /// Checks the rules between parts, and reports every fault:
    ///
    /// - each device has a triple, and a data layout that is compatible with the host's;
    /// - each `[target][N]name` is a declaration, and names a symbol of another device;
    /// - nothing calls, reads, writes or aliases a symbol of another device. Its address may be passed around;
    /// - each kernel in a broker's operand bundle takes the arguments that the broker passes on.
    pub fn verify_boundary(&self) -> Result<(), Error> {
        Error::unless_none(self.boundary_faults())
    }

    pub(crate) fn boundary_faults(&self) -> Vec<String> {
        let mut faults = Vec::new();
        for (device, part) in self.parts() {
            let mut report = |fault: String| faults.push(format!("device {device}: {fault}"));
            if device != DeviceId::HOST && part.triple().is_empty() {
                report("there is no triple".to_owned());
            }
            if let Err(cause) = check_compatible(&part.data_layout(), &self.host.data_layout()) {
                report(format!("the data layout is not compatible with the host's: {cause}"));
            }
            for Reference { declaration, device: owner, symbol } in Reference::all_in(part) {
                if owner == device || declaration.is_definition() {
                    report(format!(
                        "{declaration:?} has a name that is kept for references to other devices",
                        declaration = *declaration
                    ));
                } else if self.symbol(owner, &symbol).is_none() {
                    report(format!("there is a reference to @{symbol} of device {owner}, which has no such symbol"));
                }
                direct_uses(declaration).iter().for_each(|what| report(format!("{what} @{symbol} of device {owner}")));
            }
        }
        faults.extend(self.callback_faults());
        faults
    }

    fn callback_faults(&self) -> impl Iterator<Item = String> {
        self.listed_kernels().into_iter().filter_map(|ListedKernel { call, callback, device, kernel }| {
            let passed =
                |parameter: Parameter<'_>| callback.operands[parameter.index()].map(|index| call.operand(index));
            let is_wrong = |&parameter: &Parameter<'_>| {
                passed(parameter).is_some_and(|value| !value.ty().can_arrive_as(parameter.ty()))
            };
            let fault = match (callback.operands.len(), kernel.parameter_count()) {
                (passed, taken) if passed != taken => {
                    format!("passes {passed} arguments, and the kernel takes {taken}")
                }
                _ => {
                    let parameter = kernel.parameters().find(is_wrong)?;
                    format!(
                        "passes {:?} for parameter {}, which is {:?}",
                        passed(parameter)?.ty(),
                        parameter.index(),
                        parameter.ty()
                    )
                }
            };
            Some(format!("device {device}: the launch of {:?} in {} {fault}", kernel.value(), describe_place(*call)))
        })
    }
}

pub(super) fn verify_part(device: DeviceId, part: &Module) -> Result<(), Error> {
    const ABOUT_TARGETS: [&str; 2] = ["Alias must point to a definition", "IFunc resolver must be a definition"];
    let Err(error) = part.verify() else { return Ok(()) };
    // Each complaint is one line, and then a line for the alias.
    let is_only_about_targets = error.to_string().lines().step_by(2).all(|line| ABOUT_TARGETS.contains(&line));
    let is_sound = |alias: Global<'_>| {
        let target = alias.operand(0).without_offsets().as_global();
        target.is_some_and(|target| target.is_definition() || Reference::of(target).is_some())
    };
    if is_only_about_targets && part.indirect_symbols().all(is_sound) {
        Ok(())
    } else {
        Err(Error::Invalid(device, error))
    }
}

/// Describes each use that needs the symbol itself and not just its address, such as `@main calls`.
fn direct_uses(symbol: Global<'_>) -> Vec<String> {
    let (mut addresses, mut seen, mut found) = (vec![symbol.value()], HashSet::new(), Vec::new());
    while let Some(address) = addresses.pop() {
        for at in address.uses().into_iter().rev() {
            let derives_address =
                matches!(at.user.opcode(), Some(Opcode::Offset | Opcode::AddrSpaceCast | Opcode::Phi | Opcode::Select));
            if derives_address && seen.insert(at.user) {
                addresses.push(at.user);
            }
            found.extend(describe_direct_use(address, at).filter(|what| !found.contains(what)));
        }
    }
    found
}

fn describe_direct_use(address: Value<'_>, Use { user, index }: Use<'_>) -> Option<String> {
    if user.as_global().is_some() && user.as_variable().is_none() && user.as_function().is_none() {
        return Some(format!("{user:?} is an alias or ifunc of"));
    }
    let instruction = user.as_instruction()?;
    let verb = match user.as_call() {
        Some(_) if index + 1 == user.operand_count() => "calls",
        Some(call) if call.is_memory_intrinsic() => "accesses",
        _ if instruction.address() == Some(address) => "accesses",
        _ => return None,
    };
    Some(format!("{} {verb}", describe_place(instruction)))
}

/// The function that holds an instruction, and its source line if that is known.
pub(crate) fn describe_place(instruction: Instruction<'_>) -> String {
    let line = instruction.location().map(|location| format!(" ({location})")).unwrap_or_default();
    format!("{:?}{line}", instruction.function().value())
}

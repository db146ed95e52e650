//! Takes a heterogeneous module apart, for tools that know nothing of devices.

use super::foreign::{self, Reference};
use super::{DeviceId, Error, FLAG_PREFIX, HeterogeneousModule};
use crate::llvm::{Bundle, Call, Module, Value};

impl HeterogeneousModule {
    /// Turns each part into an ordinary module, by removing the operand bundles that list kernels.
    ///
    /// Any other use of another device's symbol is an error, since no object format can hold it.
    pub fn split(mut self) -> Result<Vec<(DeviceId, Module)>, Error> {
        self.remove_kernel_bundles(|_| true);
        let mut faults = Vec::new();
        for (device, part) in self.parts_mut() {
            part.retain_flags(|flag| !flag.starts_with(FLAG_PREFIX));
            faults.extend(Reference::all_in(part).filter(|reference| reference.declaration.is_live()).map(
                |reference| {
                    let Reference { declaration, device: owner, symbol } = reference;
                    let user = user_of(declaration.value());
                    format!(
                        "device {device}: {user:?} refers to @{symbol} of device {owner}, which no object file can do"
                    )
                },
            ));
            erase_unused_references(part);
        }
        Error::unless_none(faults).map(|()| self.into_parts().collect())
    }

    /// Removes the bundles that list kernels from the calls that `choose` picks. Returns whether there were any.
    pub fn remove_kernel_bundles(&mut self, choose: impl Fn(Call<'_>) -> bool) -> bool {
        let is_foreign = |operand: &Value<'_>| operand.as_global().and_then(Reference::of).is_some();
        let lists_kernels = |bundle: &Bundle<'_>| bundle.operands.iter().any(is_foreign);
        let mut has_removed = false;
        for (_, part) in self.parts_mut() {
            for call in foreign::calls_with_references(part).into_iter().filter(|&call| choose(call)) {
                let (removed, kept): (Vec<_>, Vec<_>) = call.bundles().into_iter().partition(lists_kernels);
                if !removed.is_empty() {
                    part.set_bundles(call, &kept);
                    has_removed = true;
                }
            }
            if has_removed {
                erase_unused_references(part);
            }
        }
        has_removed
    }
}

fn erase_unused_references(part: &mut Module) {
    let unused = Reference::all_in(part).filter(|reference| !reference.declaration.is_live());
    let names: Vec<_> = unused.map(|reference| reference.declaration.name()).collect();
    part.erase_globals(names);
}

/// A symbol whose body or initialiser uses this value.
fn user_of(value: Value<'_>) -> Value<'_> {
    let Some(user) = value.uses().first().map(|at| at.user) else { return value };
    match user.as_instruction() {
        Some(instruction) => instruction.function().value(),
        None if user.as_global().is_some() => user,
        None => user_of(user),
    }
}

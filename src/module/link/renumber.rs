//! Keeps an input's references between devices true when it is linked with others.

use std::collections::{BTreeMap, BTreeSet};

use crate::module::foreign::{self, Reference};
use crate::module::{DeviceId, Error, HeterogeneousModule};

/// Rewrites each `[target][N]name` for the device that N becomes.
pub fn renumber_references(module: &HeterogeneousModule, numbers: &BTreeMap<DeviceId, DeviceId>) -> Result<(), Error> {
    for (_, part) in module.parts() {
        let references: Vec<_> = Reference::all_in(part).collect();
        // A new name may be another reference's old one.
        references.iter().for_each(|reference| reference.declaration.set_name(""));
        for Reference { declaration, device, symbol } in references {
            declaration.set_name(&foreign::name(*numbers.get(&device).ok_or(Error::NoDevice(device))?, &symbol));
        }
    }
    Ok(())
}

/// LLVM's linker sees one device at a time, so it would drop or rename a symbol that only other devices use.
/// This keeps such symbols, and gives the local ones a name that ends in `suffix`, which no other input has.
pub fn protect_referenced_symbols(
    module: &mut HeterogeneousModule,
    suffix: &str,
    is_shared: impl Fn(DeviceId) -> bool,
) {
    let references = module.parts().flat_map(|(_, part)| Reference::all_in(part));
    let referenced: BTreeSet<_> = references.map(|reference| (reference.device, reference.symbol)).collect();
    for (device, name) in referenced.into_iter().filter(|&(device, _)| is_shared(device)) {
        let Some(symbol) = module.symbol(device, &name).filter(|symbol| symbol.is_discardable()) else { continue };
        module.part(device).iter().for_each(|part| part.keep_alive([symbol]));
        if symbol.is_local() {
            symbol.set_name(&format!("{name}{suffix}"));
            let (old, new) = (foreign::name(device, &name), foreign::name(device, &symbol.name()));
            module.parts_mut().for_each(|(_, part)| part.rebind(&old, &new));
        }
    }
}

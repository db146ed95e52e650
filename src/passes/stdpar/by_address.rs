//! Binds host globals through the host, which holds their real addresses and copies them to each device.
//!
//! rocThrust's table is left empty: its look-up could only overwrite a right address with a wrong one.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use super::error::{Obstacle, StdparError};
use super::host::Host;
use super::indirect::Plan;
use super::names::Namesakes;
use super::{CONSTANT_MEMORY, GLOBAL_MEMORY};
use crate::llvm::{Global, Module, Variable};
use crate::offload::{ADDRESS_BYTES, Binder, Binding, DeviceVariable};

/// The host's symbol for each host global of one device.
type Symbols<'d, 'h> = FxHashMap<Variable<'d>, Global<'h>>;

/// One registration serves all of a runtime's devices, so they all get the same slots.
pub(super) fn bind<'h>(plans: &[Plan<'_>], host: &Host<'h>, binder: &Binder<'h>) -> Result<(), StdparError> {
    let Some(first) = plans.first() else { return Ok(()) };
    let prefix = unique_prefix(first.device);
    let symbols = plans.iter().map(|plan| find_symbols(plan, host)).collect::<Result<Vec<_>, _>>()?;

    let (mut addresses, mut positions) = (Vec::new(), FxHashMap::default());
    for symbol in plans.iter().zip(&symbols).flat_map(|(plan, symbols)| plan.used_by_code.iter().map(|it| symbols[it]))
    {
        positions.entry(symbol).or_insert_with(|| {
            addresses.push(symbol.cast_to(host.module.context().pointer()));
            addresses.len() as u64 - 1
        });
    }

    let mut agreed = None;
    for (plan, symbols) in plans.iter().zip(&symbols) {
        let mut bindings = bind_cells(plan, symbols, &prefix)?;
        if !addresses.is_empty() {
            let array = plan.device.context().pointer_in(GLOBAL_MEMORY).array(addresses.len());
            let slots = plan.device.add_constant_in(GLOBAL_MEMORY, "", array.zero());
            let slot_of =
                |global| slots.displaced((positions[&symbols[global]] * ADDRESS_BYTES).cast_signed(), slots.ty());
            plan.indirect(&plan.used_by_code.iter().map(|global| (*global, slot_of(global))).collect());
            let variable = export(plan.device, slots, format!("{prefix}_slots"));
            bindings.push(Binding { variable, offset: 0, addresses: addresses.clone() });
        }
        if *agreed.get_or_insert_with(|| bindings.clone()) != bindings {
            let culprit = [plan, first].into_iter().find_map(|plan| Some((plan, plan.cells.first()?)));
            let (plan, cell) = culprit.expect("only cells can differ");
            return Err(plan.reach.error(*cell.global, Obstacle::DevicesDiffer));
        }
    }
    agreed.iter().filter(|bindings| !bindings.is_empty()).for_each(|bindings| binder.bind(bindings));
    Ok(())
}

fn find_symbols<'d, 'h>(plan: &Plan<'d>, host: &Host<'h>) -> Result<Symbols<'d, 'h>, StdparError> {
    let namesakes = Namesakes::in_module(plan.device);
    let find = |global: Variable<'d>| match host.symbol_for(global, plan.device, &namesakes) {
        Ok(symbol) => Ok((global, symbol)),
        Err(cause) => Err(plan.reach.error(*global, cause)),
    };
    plan.host_globals().map(find).collect()
}

/// Exports each variable that has cells, and gathers neighbouring cells so that they are copied together.
fn bind_cells<'d, 'h>(
    plan: &Plan<'d>,
    symbols: &Symbols<'d, 'h>,
    prefix: &str,
) -> Result<Vec<Binding<'h>>, StdparError> {
    let mut bindings = Vec::new();
    for (number, cells) in plan.cells.chunk_by(|one, next| one.holder == next.holder).enumerate() {
        // The program may write such a variable before the first launch, and the binding would undo that.
        if cells[0].holder.is_externally_initialised() {
            return Err(plan.reach.error(*cells[0].global, Obstacle::InDeviceVariable));
        }
        let variable = export(plan.device, cells[0].holder, format!("{prefix}_table{number}"));
        for run in cells.chunk_by(|one, next| one.offset + ADDRESS_BYTES == next.offset) {
            let addresses = run.iter().map(|cell| {
                let symbol = symbols[&cell.global];
                symbol.displaced(cell.displacement, symbol.ty().context().pointer())
            });
            bindings.push(Binding {
                variable: variable.clone(),
                offset: run[0].offset,
                addresses: addresses.collect(),
            });
        }
    }
    Ok(bindings)
}

/// Lets the runtime find a variable under a new name, and write it.
fn export<'m>(device: &'m Module, variable: Variable<'m>, name: String) -> DeviceVariable {
    variable.set_name(&name);
    variable.export_protected();
    variable.initialise_externally();
    device.keep_alive([*variable]);
    let is_in_constant_memory = variable.ty().address_space() == Some(CONSTANT_MEMORY);
    DeviceVariable { name, size: device.allocation_size(variable.content_type()), is_in_constant_memory }
}

/// What the exported names start with. It differs between files, so that their modules can still be linked.
fn unique_prefix(device: &Module) -> String {
    let mut hasher = DefaultHasher::new();
    device.symbols().for_each(|symbol| symbol.name().hash(&mut hasher));
    format!("__hetlink_{:016x}", hasher.finish())
}

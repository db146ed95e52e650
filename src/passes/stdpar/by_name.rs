//! Binds host globals through rocThrust, which looks up each name of a table in the program's symbol tables.

use super::GLOBAL_MEMORY;
use super::error::{Obstacle, StdparError};
use super::host::Host;
use super::indirect::Plan;
use super::names::{self, Namesakes};
use super::table::Table;

pub(super) fn bind(plan: &Plan<'_>, host: &Host<'_>) -> Result<(), StdparError> {
    let Some(first) = plan.host_globals().next() else { return Ok(()) };
    let table = match Table::of(plan.device)? {
        None => return Err(plan.reach.error(*first, Obstacle::NoMeans)),
        Some(table) if table.is_filled() => return Err(plan.reach.error(*first, Obstacle::TableIsFilled)),
        Some(table) => table,
    };
    check_names(plan, host)?;
    host.keep_alive(plan.host_globals());

    let slots = plan.used_by_code.iter().map(|&global| {
        let slot = plan.device.add_constant_in(GLOBAL_MEMORY, "", global.ty().zero());
        slot.initialise_externally();
        (global, slot.value())
    });
    let slots: Vec<_> = slots.collect();
    plan.indirect(&slots.iter().copied().collect());

    let cells = plan.cells.iter().map(|cell| {
        cell.holder.initialise_externally();
        (cell.global, cell.holder.displaced(cell.offset.cast_signed(), cell.holder.ty()))
    });
    table.fill(slots.into_iter().chain(cells).map(|(global, slot)| (names::original(*global), slot)))
}

/// Checks that a name is all that it takes to find each address.
fn check_names(plan: &Plan<'_>, host: &Host<'_>) -> Result<(), StdparError> {
    let namesakes = Namesakes::in_module(plan.device);
    for global in plan.host_globals() {
        if global.name().is_empty() {
            return Err(plan.reach.error(*global, Obstacle::Unnamed));
        }
        if namesakes.of(*global).len() > 1 || host.namesakes.of(*global).len() > 1 {
            return Err(plan.reach.error(*global, Obstacle::SharedName));
        }
    }
    let displaced = plan.cells.iter().find(|cell| cell.displacement != 0);
    displaced.map_or(Ok(()), |cell| Err(plan.reach.error(*cell.global, Obstacle::Displaced)))
}

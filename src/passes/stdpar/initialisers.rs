//! The addresses of host globals in the initialisers of a device's variables, such as a constant table.
//! No code computes those, so each is a slot of its own, which is filled where it stands.

use super::error::{Obstacle, StdparError};
use super::reach::Reach;
use crate::llvm::{Module, Opcode, Value, Variable};
use crate::offload::ADDRESS_BYTES;

/// A place in a device's variable that is to hold an address of the host.
#[derive(Clone, Copy)]
pub(super) struct Cell<'d> {
    pub holder: Variable<'d>,
    pub offset: u64,
    /// The address is `displacement` bytes past this host global.
    pub global: Variable<'d>,
    pub displacement: i64,
}

/// Takes the host's addresses out of every reached initialiser, and says where they were.
pub(super) fn take_cells<'d>(device: &'d Module, reach: &Reach<'d>) -> Result<Vec<Cell<'d>>, StdparError> {
    let mut taker = Taker { device, reach, cells: Vec::new() };
    let own = reach.symbols().filter(|symbol| !reach.depends_on_host(symbol.value()));
    for holder in own.filter_map(|symbol| symbol.as_variable()) {
        if let Some(initialiser) = holder.initialiser().filter(|&contents| reach.depends_on_host(contents)) {
            holder.set_initialiser(taker.emptied(initialiser, holder, 0)?);
        }
    }
    Ok(taker.cells)
}

struct Taker<'a, 'd> {
    device: &'d Module,
    reach: &'a Reach<'d>,
    cells: Vec<Cell<'d>>,
}

impl<'d> Taker<'_, 'd> {
    /// A constant at some offset in `holder`, with null for each address of the host.
    fn emptied(&mut self, constant: Value<'d>, holder: Variable<'d>, offset: u64) -> Result<Value<'d>, StdparError> {
        if !self.reach.depends_on_host(constant) {
            return Ok(constant);
        }
        if constant.is_composite() {
            let members = constant.operands().enumerate().map(|(index, member)| {
                self.emptied(member, holder, offset + self.device.member_offset(constant, index))
            });
            return Ok(constant.with_members(&members.collect::<Result<Vec<_>, _>>()?));
        }
        let pointer = if constant.is(Opcode::PtrToInt) { constant.operand(0) } else { constant };
        let (base, displacement) = self.device.base_and_offset(pointer);
        let is_whole = self.device.store_size(constant.ty()) == ADDRESS_BYTES;
        let global = base.as_variable().filter(|_| is_whole && self.reach.depends_on_host(base));
        let global = global.ok_or_else(|| self.reach.error_in(constant, Obstacle::Expression))?;
        self.cells.push(Cell { holder, offset, global, displacement });
        Ok(constant.ty().zero())
    }
}

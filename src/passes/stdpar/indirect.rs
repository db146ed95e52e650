//! Turns code's uses of host globals into loads from slots.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::{Obstacle, StdparError};
use super::initialisers::{Cell, take_cells};
use super::reach::Reach;
use crate::llvm::{Function, Instruction, Module, Value, Variable};

/// Where one device needs the addresses of host globals.
pub(super) struct Plan<'d> {
    pub device: &'d Module,
    pub reach: Reach<'d>,
    /// The host globals that code uses, in the module's order. Each needs a slot.
    pub used_by_code: Vec<Variable<'d>>,
    pub cells: Vec<Cell<'d>>,
}

impl<'d> Plan<'d> {
    pub fn new(device: &'d Module, reach: Reach<'d>) -> Result<Self, StdparError> {
        let mut seen = FxHashSet::default();
        for (instruction, index) in functions(&reach).flat_map(|function| uses_in(function, &reach)) {
            let is_computable =
                |part: &Value<'d>| part.as_global().is_some() || part.is_composite() || part.opcode().is_some();
            let parts = instruction.operand(index).unseen_parts(&mut seen);
            if let Some(part) = parts.into_iter().find(|part| reach.depends_on_host(*part) && !is_computable(part)) {
                return Err(reach.error_in(part, Obstacle::Expression));
            }
        }
        let is_used =
            |variable: &Variable<'d>| seen.contains(&variable.value()) && reach.depends_on_host(variable.value());
        let used_by_code = device.variables().filter(is_used).collect();
        Ok(Self { device, cells: take_cells(device, &reach)?, reach, used_by_code })
    }

    /// The host globals that code or initialisers use.
    pub fn host_globals(&self) -> impl Iterator<Item = Variable<'d>> {
        let from_host = self.reach.symbols().filter(|symbol| self.reach.depends_on_host(symbol.value()));
        from_host.filter_map(|symbol| symbol.as_variable())
    }

    /// Rewrites the code, given the address of each host global's slot.
    ///
    /// A function computes each address once, at its start, where it is at hand for any operand, even a phi's.
    pub fn indirect(&self, slots: &FxHashMap<Variable<'d>, Value<'d>>) {
        for function in functions(&self.reach).filter(|function| function.is_definition()) {
            let builder = self.device.at_start(function);
            let (mut seen, mut computed) = (FxHashSet::default(), FxHashMap::default());
            for (instruction, index) in uses_in(function, &self.reach) {
                let constant = instruction.operand(index);
                for part in
                    constant.unseen_parts(&mut seen).into_iter().filter(|&part| self.reach.depends_on_host(part))
                {
                    let operands = part.ingredients().map(|old| *computed.get(&old).unwrap_or(&old));
                    let value = match part.as_variable() {
                        Some(global) => builder.aligned_load(global.ty(), slots[&global]),
                        None if part.is_alias() => computed[&part.operand(0)],
                        None => builder.rebuild(part, &Vec::from_iter(operands)),
                    };
                    computed.insert(part, value);
                }
                instruction.set_operand(index, computed[&constant]);
            }
        }
    }
}

fn functions<'d>(reach: &Reach<'d>) -> impl Iterator<Item = Function<'d>> {
    reach.symbols().filter_map(|symbol| symbol.as_function())
}

/// Each operand of a function's instructions that depends on the host, by its instruction and its index.
fn uses_in<'d>(function: Function<'d>, reach: &Reach<'d>) -> Vec<(Instruction<'d>, usize)> {
    let operands = function.instructions().flat_map(|user| (0..user.operand_count()).map(move |index| (user, index)));
    operands.filter(|&(user, index)| reach.depends_on_host(user.operand(index))).collect()
}

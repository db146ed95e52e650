//! Decides whether a loop can run from tiles, and which of its values go in them.

use super::entrants::Entrants;
use super::recipe::Recipes;
use super::{SIDE, pitch};
use crate::analysis::index::Atom;
use crate::analysis::reachable;
use crate::llvm::{Instruction, Opcode, Value};
use crate::offload::Axis;
use crate::passes::transformations::remap::logical::Logical;
use crate::passes::transformations::remap::team::Body;

/// How many bytes of registers a thread's sums may take, and how many instructions one turn of all its items.
const MAX_CARRIED_BYTES: u64 = 192;
const MAX_TURN_SIZE: usize = 600;

/// A value that all the threads of a row, or of a column, have in common.
pub(super) struct Operand<'m> {
    pub value: Instruction<'m>,
    /// Which of the two dimensions it differs along.
    pub dimension: usize,
    /// The loads that it is computed from.
    pub loads: Vec<Instruction<'m>>,
    /// Whether they are contiguous from turn to turn, rather than along the dimension.
    pub follows_turns: bool,
}

/// A loop that can run from tiles.
pub(super) struct Plan<'a, 'm> {
    pub recipes: Recipes<'a, 'm>,
    pub operands: Vec<Operand<'m>>,
    /// The values that are used after the loop.
    pub results: Vec<Instruction<'m>>,
    /// The rest of a turn, which each item computes for itself.
    remainder: Vec<Instruction<'m>>,
    pub entrants: Entrants<'m>,
}

impl<'a, 'm> Plan<'a, 'm> {
    pub fn of(logical: &'a Logical<'a, 'm>, body: &'a Body<'m>, axes: [Axis; 2]) -> Result<Self, &'static str> {
        if body.counted.blocks.len() > 1 {
            return Err("it has branches");
        } else if body.instructions.iter().any(|found| found.may_write() || !found.always_continues()) {
            return Err("it writes to memory");
        }
        const UNEVEN: &str = "the threads may not all make the same turns";
        let entrants = Entrants::of(logical, body.counted.header, axes).ok_or(UNEVEN)?;
        let recipes = Recipes::of(logical, body, entrants.diagonal.map(|_| axes));
        let is_uniform = |value| recipes.get(value).is_some_and(|own| axes.iter().all(|axis| !own.axes.contains(axis)));
        if !is_uniform(body.repeats) || entrants.diagonal.is_some_and(|(test, _)| recipes.get(*test).is_none()) {
            return Err(UNEVEN);
        }

        let dimension_of = |value: Instruction<'m>| {
            let recipe = recipes.get(*value).filter(|recipe| recipe.is_loaded)?;
            let fits = value.ty().number_bits().is_some_and(|bits| bits >= 8 && bits.is_power_of_two());
            [1, 0].into_iter().find(|&own| fits && !recipe.axes.contains(&axes[1 - own]))
        };
        let leaves = |found: &Instruction<'m>| found.uses().iter().any(|at| is_after(body, at.user));
        let results = Vec::from_iter(body.instructions.iter().copied().filter(leaves));
        let in_turn = |user: Instruction<'m>| {
            let is_leaf = body.starts_turn(user) || dimension_of(user).is_some();
            Vec::from_iter(user.operands().filter(|_| !is_leaf).filter_map(|operand| body.own(operand)))
        };
        let next = body.carried().filter_map(|phi| body.own(body.next_value(phi)));
        let (common, remainder): (Vec<_>, Vec<_>) =
            reachable(next.chain(results.iter().copied()), in_turn).partition(|&found| dimension_of(found).is_some());
        let is_harmless =
            |&found: &Instruction<'m>| recipes.get(*found).is_some() || (found.is_pure() && found.is_speculatable());
        if !remainder.iter().all(|found| body.carried().any(|phi| phi == *found) || is_harmless(found)) {
            return Err("what it loads or divides by depends on earlier turns, or on what the thread has stored");
        }
        let operand = |value| Some(Operand::of(logical, body, value, dimension_of(value)?));
        let operands = Vec::from_iter(common.into_iter().filter_map(operand));
        if ![0, 1].iter().all(|&dimension| operands.iter().any(|own| own.dimension == dimension)) {
            return Err("its rows and its columns do not both have loads in common");
        }
        Ok(Self { recipes, operands, results, remainder, entrants })
    }

    /// Whether a thread can have this many items along each dimension.
    pub fn fits(&self, logical: &Logical<'_, 'm>, items: u32) -> bool {
        let (module, patch) = (logical.tree.module, items * items);
        let size = |value: Instruction<'m>| module.store_size(value.ty());
        let tiles: u64 = self.operands.iter().map(|own| 2 * u64::from(SIDE) * pitch(size(own.value), items)).sum();
        let carried: u64 = self.recipes.body.carried().map(|phi| size(phi).max(4)).sum();
        let in_loop = self.remainder.len() + self.operands.len();
        let others = logical.kernel().instructions().count() - self.recipes.body.instructions.len();
        tiles <= logical.gpu.shared_bytes
            && carried * u64::from(patch) <= MAX_CARRIED_BYTES
            && in_loop.max(others / 4) * patch as usize <= MAX_TURN_SIZE
    }
}

impl<'m> Operand<'m> {
    fn of(logical: &Logical<'_, 'm>, body: &Body<'m>, value: Instruction<'m>, dimension: usize) -> Self {
        let ingredients = |user: Instruction<'m>| {
            Vec::from_iter(user.operands().filter(|_| !body.starts_turn(user)).filter_map(|own| body.own(own)))
        };
        let loads = Vec::from_iter(reachable([value], ingredients).filter(|found| found.is(Opcode::Load)));
        let is_near = |&load: &Instruction<'m>| {
            let (address, turn) = (logical.index().form(load.operand(0), load), Atom::Counter(body.counted.header));
            let stride = logical.index().stride(&address, &turn).and_then(|(stride, _)| stride.as_constant());
            stride.is_some_and(|bytes| (1..=32).contains(&bytes.unsigned_abs()))
        };
        Self { value, dimension, follows_turns: loads.iter().any(is_near), loads }
    }
}

fn is_after<'m>(body: &Body<'m>, user: Value<'m>) -> bool {
    user.as_instruction().is_some_and(|user| user.block() != body.counted.header)
}

//! The values that any thread can compute for any point of the box and any turn of a loop.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use crate::calls::Role;
use crate::llvm::{Builder, Instruction, Value};
use crate::offload::Axis;
use crate::passes::transformations::loops::Copies;
use crate::passes::transformations::remap::logical::{Logical, Marker};
use crate::passes::transformations::remap::team::Body;

/// What such a value is made from.
#[derive(Clone, Default)]
pub(super) struct Recipe {
    pub axes: BTreeSet<Axis>,
    /// Whether one of the loop's own loads is among its ingredients.
    pub is_loaded: bool,
}

/// The recipes of a loop's values, and of those before it. Some point of each row and column must run the loop.
pub(super) struct Recipes<'a, 'm> {
    logical: &'a Logical<'a, 'm>,
    pub body: &'a Body<'m>,
    /// Whether a thread may write to memory before it has left the loop.
    has_earlier_write: bool,
    /// The axes of the rows and columns, if not every point runs the loop.
    diagonal: Option<[Axis; 2]>,
    known: RefCell<HashMap<Value<'m>, Option<Recipe>>>,
}

impl<'a, 'm> Recipes<'a, 'm> {
    pub fn of(logical: &'a Logical<'a, 'm>, body: &'a Body<'m>, diagonal: Option<[Axis; 2]>) -> Self {
        let mut earlier = crate::analysis::reachable([body.counted.header], |block| block.predecessors());
        let has_earlier_write = earlier.any(|block| block.instructions().any(Instruction::may_write));
        Self { logical, body, has_earlier_write, diagonal, known: RefCell::default() }
    }

    pub fn get(&self, value: Value<'m>) -> Option<Recipe> {
        let known = self.known.borrow().get(&value).cloned();
        known.unwrap_or_else(|| {
            let found = self.derive(value);
            self.known.borrow_mut().entry(value).or_insert(found).clone()
        })
    }

    fn derive(&self, value: Value<'m>) -> Option<Recipe> {
        let Some(instruction) = value.as_instruction() else { return Some(Recipe::default()) };
        if let Some(Marker::Index(axis)) = Marker::of(value) {
            return Some(Recipe { axes: [axis].into(), is_loaded: false });
        }
        let is_given = self.logical.tree.input(value).is_some_and(|own| self.logical.index().expressions.is_fixed(own));
        let is_load = !is_given && self.is_unchanging_load(instruction);
        let is_computed = instruction.is_pure() || Role::of(value) == Role::ImplicitArguments;
        (is_given || is_load || is_computed || self.is_counter(instruction)).then_some(())?;
        let own = Recipe { is_loaded: is_load && self.body.own(value).is_some(), ..Recipe::default() };
        let recipe = self.ingredients(instruction).into_iter().try_fold(own, |all, ingredient| {
            let more = self.get(ingredient)?;
            Some(Recipe { axes: &all.axes | &more.axes, is_loaded: all.is_loaded || more.is_loaded })
        })?;
        let may_be_skipped = self.diagonal.is_some_and(|axes| axes.iter().all(|axis| recipe.axes.contains(axis)));
        let is_harmless = self.is_counter(instruction) || (is_computed && instruction.is_speculatable());
        (!may_be_skipped || is_harmless).then_some(recipe)
    }

    /// No other logical thread writes what this one reads, or they would race. So only its own writes matter.
    fn is_unchanging_load(&self, load: Instruction<'m>) -> bool {
        let accesses = &self.logical.accesses;
        let mut own = accesses.all.iter().filter(|access| access.instruction == load);
        load.is_plain_load()
            && (!self.has_earlier_write
                || load.metadata("invariant.load").is_some()
                || own.any(|access| accesses.is_invariant(access, &self.logical.variant.disjoint())))
    }

    fn is_counter(&self, instruction: Instruction<'m>) -> bool {
        self.body.counters().any(|counter| counter == instruction)
    }

    fn ingredients(&self, instruction: Instruction<'m>) -> Vec<Value<'m>> {
        match self.is_counter(instruction) {
            true => vec![self.body.first_value(instruction), self.body.step(instruction)],
            false => instruction.operands().collect(),
        }
    }
}

/// The copies of values for one point of the box and one turn.
pub(super) struct Sample<'a, 'm> {
    pub recipes: &'a Recipes<'a, 'm>,
    pub coordinates: Vec<Value<'m>>,
    pub turn: Value<'m>,
    pub copies: Copies<'m>,
}

impl<'m> Sample<'_, 'm> {
    /// Computes a value. One from before the loop that has no recipe stays the thread's own, which may be rubbish.
    pub fn of(&mut self, builder: &Builder<'m>, value: Value<'m>) -> Value<'m> {
        let (recipes, has_recipe) = (self.recipes, self.recipes.get(value).is_some());
        let is_missing = |_: &_| !self.copies.has(value) && (has_recipe || recipes.body.own(value).is_some());
        let Some(instruction) = value.as_instruction().filter(is_missing) else { return self.copies.of(value) };
        if let Some(Marker::Index(axis)) = Marker::of(value) {
            self.copies.set(value, self.coordinates[axis as usize]);
            return self.copies.of(value);
        }
        let operands = Vec::from_iter(recipes.ingredients(instruction).into_iter().map(|own| self.of(builder, own)));
        if recipes.is_counter(instruction) {
            recipes.body.start_counter(builder, &mut self.copies, instruction, self.turn);
        } else if has_recipe {
            let copy = builder.copy(instruction, operands);
            // An invariant load could sink to its use, and a scope may hold for only one logical thread.
            ["invariant.load", "alias.scope", "noalias"].into_iter().for_each(|name| copy.remove_metadata(name));
            self.copies.set(value, *copy);
        } else {
            self.copies.set(value, builder.speculate(instruction, operands));
        }
        self.copies.of(value)
    }
}

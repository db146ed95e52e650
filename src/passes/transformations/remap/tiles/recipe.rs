//! The values that any thread can compute for any point of the box and any turn of a loop.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};

use crate::llvm::{Builder, Instruction, Opcode, Value};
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
    /// Whether a copy may be made for a point across the diagonal, with a value that the original never has.
    may_be_rubbish: bool,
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
            return Some(Recipe { axes: [axis].into(), ..Recipe::default() });
        }
        let is_given = self.logical.tree.input(value).is_some_and(|own| self.logical.index().expressions.is_fixed(own));
        // No other logical thread writes what this one reads, or they would race. So only its own writes matter.
        let is_load =
            !is_given && instruction.is_plain_load() && (!self.has_earlier_write || self.is_invariant(instruction));
        (is_given || is_load || instruction.is_pure() || self.is_counter(instruction)).then_some(())?;
        let mut recipe = Recipe { is_loaded: is_load && self.body.own(value).is_some(), ..Recipe::default() };
        for ingredient in self.ingredients(instruction) {
            let more = self.get(ingredient)?;
            recipe.axes.extend(more.axes);
            recipe.is_loaded |= more.is_loaded;
            recipe.may_be_rubbish |= more.may_be_rubbish;
        }
        let crossed = self.diagonal.iter().flatten().filter(|axis| recipe.axes.contains(axis)).count();
        let is_harmless = self.is_counter(instruction) || (instruction.is_pure() && instruction.is_speculatable());
        recipe.may_be_rubbish |= crossed == 2;
        (!recipe.may_be_rubbish || is_harmless).then_some(())?;
        // If one point alone runs a row's loop, it may overwrite what it has read while another block still loads that.
        recipe.may_be_rubbish |= crossed == 1 && is_load && !self.is_invariant(instruction);
        Some(recipe)
    }

    fn is_invariant(&self, load: Instruction<'m>) -> bool {
        let accesses = &self.logical.accesses;
        let mut own = accesses.all.iter().filter(|access| access.instruction == load);
        load.metadata("invariant.load").is_some()
            || own.any(|access| accesses.is_invariant(access, &self.logical.variant.disjoint()))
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
        let (recipes, recipe) = (self.recipes, self.recipes.get(value));
        let is_missing = |_: &_| !self.copies.has(value) && (recipe.is_some() || recipes.body.own(value).is_some());
        let Some(instruction) = value.as_instruction().filter(is_missing) else { return self.copies.of(value) };
        if let Some(Marker::Index(axis)) = Marker::of(value) {
            self.copies.set(value, self.coordinates[axis as usize]);
            return self.copies.of(value);
        }
        let operands = Vec::from_iter(recipes.ingredients(instruction).into_iter().map(|own| self.of(builder, own)));
        if recipes.is_counter(instruction) {
            recipes.body.start_counter(builder, &mut self.copies, instruction, self.turn);
        } else if recipe.is_some_and(|own| !own.may_be_rubbish || instruction.is(Opcode::Load)) {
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

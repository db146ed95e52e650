//! Finds the places where a kernel would gain from knowing an input.

use std::collections::{BTreeSet, HashMap};

use super::CallTree;
use crate::llvm::{Instruction, Opcode, Value};
use crate::offload::Input;

/// What a constant would do for a kernel.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Benefit {
    /// A division becomes a multiplication.
    Divisor,
    /// A loop can be unrolled, or needs no remainder.
    TripCount,
    /// Addresses are a fixed distance apart.
    Stride,
    /// A test leaves a loop.
    Branch,
}

impl Benefit {
    /// What the constant is to the kernel, for a remark.
    pub fn role(self) -> &'static str {
        match self {
            Self::Divisor => "a divisor",
            Self::TripCount => "a trip count",
            Self::Stride => "a stride",
            Self::Branch => "a condition",
        }
    }
}

/// A gain that is to be had once all of some inputs are known.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Opportunity {
    /// The gain.
    pub benefit: Benefit,
    /// The inputs.
    pub inputs: BTreeSet<Input>,
}

/// `inputs` has each value that is an input and stays the same throughout the kernel.
pub(super) fn find<'m>(tree: &CallTree<'m>, inputs: &HashMap<Value<'m>, Input>) -> BTreeSet<Opportunity> {
    let mut finder = Finder { tree, inputs, dependences: HashMap::new(), found: BTreeSet::new() };
    for candidate in
        tree.nodes.iter().flat_map(|node| node.loops.all()).filter(|&candidate| !tree.is_shared_out(candidate))
    {
        let tests = candidate.exits().filter_map(Instruction::condition).filter(|test| test.is(Opcode::ICmp));
        let starts =
            candidate.header().instructions().filter(|phi| phi.is(Opcode::Phi) && phi.ty().integer_bits().is_some());
        for value in tests.flat_map(Value::operands).chain(starts.flat_map(|phi| phi.operands())) {
            finder.note(Benefit::TripCount, value);
        }
    }
    // Each of a GPU's threads does the work of one iteration of a loop that the hardware runs.
    for instruction in tree.instructions().filter(|&found| tree.target.is_gpu() || tree.is_repeated(found)) {
        finder.visit(instruction);
    }
    finder.found
}

struct Finder<'a, 'm> {
    tree: &'a CallTree<'m>,
    inputs: &'a HashMap<Value<'m>, Input>,
    dependences: HashMap<Value<'m>, Option<BTreeSet<Input>>>,
    found: BTreeSet<Opportunity>,
}

impl<'m> Finder<'_, 'm> {
    fn visit(&mut self, instruction: Instruction<'m>) {
        let is_repeated = self.tree.is_repeated(instruction);
        match instruction.opcode() {
            Some(opcode) if opcode.is_division() => self.note(Benefit::Divisor, instruction.operand(1)),
            Some(Opcode::Mul) if is_repeated => {
                instruction.operands().for_each(|factor| self.note(Benefit::Stride, factor))
            }
            Some(Opcode::Add | Opcode::Offset)
                if instruction
                    .operands()
                    .any(|phi| phi.is(Opcode::Phi) && phi.operands().any(|next| next == *instruction)) =>
            {
                instruction.operands().for_each(|step| self.note(Benefit::Stride, step));
            }
            _ if is_repeated => {
                instruction.condition().into_iter().for_each(|condition| self.note(Benefit::Branch, condition))
            }
            _ => {}
        }
    }

    fn note(&mut self, benefit: Benefit, value: Value<'m>) {
        if let Some(inputs) =
            self.inputs_that_decide(value, 0).filter(|inputs| !inputs.is_empty() && !value.ty().is_pointer())
        {
            self.found.insert(Opportunity { benefit, inputs });
        }
    }

    /// The inputs that a value is computed from, if it is computed from nothing else.
    fn inputs_that_decide(&mut self, value: Value<'m>, depth: usize) -> Option<BTreeSet<Input>> {
        let value = self.tree.resolve(value);
        if let Some(&input) = self.inputs.get(&value) {
            return Some([input].into());
        }
        if value.is_constant() {
            return Some(BTreeSet::new());
        }
        if let Some(known) = self.dependences.get(&value) {
            return known.clone();
        }
        let instruction = value.as_instruction().filter(|instruction| instruction.is_pure() && depth < 64)?;
        let operands: Option<Vec<_>> =
            instruction.operands().map(|operand| self.inputs_that_decide(operand, depth + 1)).collect();
        let inputs = operands.map(|sets| sets.into_iter().flatten().collect());
        self.dependences.entry(value).or_insert(inputs).clone()
    }
}

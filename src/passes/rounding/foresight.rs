//! Foresees which values LLVM's later passes, or a GPU's assembler, could still turn into constants.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::operations::{is_fence, is_operation};
use crate::analysis::{PointerUse, pointer_uses, reachable};
use crate::llvm::{CallSite, Function, Instruction, Loop, Loops, Opcode, Value};

/// How many values one question may visit before the answer is taken to be yes.
const MAX_VISITS: usize = 256;

/// The answers so far to one question. A value that is still being visited counts as constant.
type Visited<'m> = HashMap<Value<'m>, bool>;

/// Answers for functions whose blocks and stores do not change meanwhile.
#[derive(Default)]
pub(super) struct Foresight<'m> {
    loops: RefCell<HashMap<Function<'m>, Rc<Loops<'m>>>>,
    accesses: RefCell<HashMap<Value<'m>, Rc<[PointerUse<'m>]>>>,
}

impl<'m> Foresight<'m> {
    /// Whether a value comes from nothing but constants, tables, and the counters of loops that could be unrolled.
    pub fn may_become_constant(&self, value: Value<'m>) -> bool {
        self.visit(value, &mut HashMap::new())
    }

    /// Whether it may become known which operand a `select` or a phi gives.
    pub fn may_be_settled(&self, choice: Instruction<'m>) -> bool {
        // A loop's first round can be peeled off.
        let starts_loop = choice.is(Opcode::Phi) && self.loops(choice.function()).headed_by(choice.block()).is_some();
        starts_loop || tests_for(choice).into_iter().any(|test| self.may_become_constant(test))
    }

    /// Whether what is stored here may be handed straight to a later load.
    pub fn may_be_forwarded(&self, store: Instruction<'m>) -> bool {
        let object = store.operand(1).without_offsets();
        object.is(Opcode::Alloca)
            || self
                .accesses(object)
                .iter()
                .any(|access| matches!(access, PointerUse::Read(load) if load.is(Opcode::Load)))
    }

    /// Whether a load may be handed a constant. Memory that `memset` has cleared does not count if `zero_is_harmless`.
    pub fn may_read_constant(&self, load: Instruction<'m>, zero_is_harmless: bool) -> bool {
        self.visit_load(load, zero_is_harmless, &mut HashMap::new())
    }

    pub fn loops(&self, function: Function<'m>) -> Rc<Loops<'m>> {
        self.loops.borrow_mut().entry(function).or_insert_with(|| Loops::of(function).into()).clone()
    }

    fn accesses(&self, object: Value<'m>) -> Rc<[PointerUse<'m>]> {
        self.accesses.borrow_mut().entry(object).or_insert_with(|| pointer_uses(object).into()).clone()
    }

    fn visit(&self, value: Value<'m>, visited: &mut Visited<'m>) -> bool {
        if value.is_constant() || visited.len() > MAX_VISITS {
            return true;
        }
        if let Some(&known) = visited.get(&value) {
            return known;
        }
        visited.insert(value, true);
        let answer = match value.as_instruction() {
            None => arguments_for(value).into_iter().any(|argument| self.visit(argument, visited)),
            Some(load) if load.is(Opcode::Load) => self.visit_load(load, false, visited),
            Some(phi) if phi.is(Opcode::Phi) => self.visit_phi(phi, visited),
            Some(select) if select.is(Opcode::Select) => {
                self.visit(select.operand(0), visited) && select.operands().skip(1).any(|at| self.visit(at, visited))
            }
            Some(other) => self.visit_result(other, visited),
        };
        visited.insert(value, answer);
        answer
    }

    fn visit_phi(&self, phi: Instruction<'m>, visited: &mut Visited<'m>) -> bool {
        let loops = self.loops(phi.function());
        let mut visit = |value| self.visit(value, visited);
        match loops.headed_by(phi.block()) {
            Some(inner) => {
                phi.operands().all(&mut visit)
                    && (!feeds_itself(phi, inner) || inner.exits().filter_map(Instruction::condition).any(visit))
            }
            None => {
                phi.operands().all(&mut visit)
                    || (phi.operands().any(&mut visit) && tests_for(phi).into_iter().any(visit))
            }
        }
    }

    fn visit_result(&self, instruction: Instruction<'m>, visited: &mut Visited<'m>) -> bool {
        match instruction.as_call().and_then(|call| call.callee()).filter(|callee| callee.is_definition()) {
            Some(callee) => {
                let mut returns = callee.blocks().map(|block| block.terminator()).filter(|end| end.is(Opcode::Ret));
                returns.all(|end| end.operands().all(|result| self.visit(result, visited)))
            }
            None => {
                (instruction.is_pure() || is_operation(instruction))
                    && !is_fence(instruction.value())
                    && instruction.inputs().all(|operand| self.visit(operand, visited))
            }
        }
    }

    fn visit_load(&self, load: Instruction<'m>, zero_is_harmless: bool, visited: &mut Visited<'m>) -> bool {
        // OpenMP's runtime is given such slots, and puts a thread's bounds in them.
        let is_bound = |slot: Instruction<'m>| slot.slot_type().is_some_and(|ty| ty.integer_bits().is_some());
        let address = load.operand(0);
        if load.is_ordered() || address.as_instruction().is_some_and(is_bound) {
            return false;
        }
        objects_at(address).into_iter().any(|object| {
            let accesses = self.accesses(object);
            let is_table = object.as_variable().is_some_and(|variable| {
                let is_only_read = accesses.iter().all(|access| matches!(access, PointerUse::Read(_)));
                variable.constant_contents().is_some()
                    || (variable.is_local() && !variable.is_externally_initialised() && is_only_read)
            });
            match is_table {
                true => self.visit(address, visited),
                false => accesses.iter().any(|access| match access {
                    PointerUse::Write(store) if store.is(Opcode::Store) => self.visit(store.operand(0), visited),
                    PointerUse::Write(write) => write.as_call().is_some_and(|call| {
                        call.is_memory_intrinsic() && !(zero_is_harmless && call.operand(1).is_zero())
                    }),
                    _ => false,
                }),
            }
        })
    }
}

/// The conditions that decide which operand a `select` gives, or that are near enough to decide it for a phi.
fn tests_for(choice: Instruction<'_>) -> Vec<Value<'_>> {
    if choice.is(Opcode::Select) {
        return vec![choice.operand(0)];
    }
    let near =
        choice.block().predecessors().into_iter().flat_map(|block| [block].into_iter().chain(block.predecessors()));
    near.filter_map(|block| block.terminator().condition()).collect()
}

/// Whether a phi of a loop's header is computed from its own earlier value, as a counter is.
fn feeds_itself<'m>(phi: Instruction<'m>, inner: Loop<'_, 'm>) -> bool {
    let inputs = |at: Instruction<'m>| {
        at.operands().filter_map(|operand| operand.as_instruction()).filter(|input| inner.contains(input.block()))
    };
    reachable(inputs(phi), inputs).any(|input| input == phi)
}

/// What a parameter receives from the calls that can be seen.
fn arguments_for(value: Value<'_>) -> Vec<Value<'_>> {
    let Some(parameter) = value.as_parameter() else { return Vec::new() };
    CallSite::all_of(parameter.function()).0.iter().filter_map(|site| site.argument(parameter)).collect()
}

/// What an address points into, as this function and as those that call it know it.
fn objects_at(address: Value<'_>) -> Vec<Value<'_>> {
    let (mut objects, mut done) = (vec![address.without_offsets()], 0);
    while let Some(&object) = objects.get(done).filter(|_| done < MAX_VISITS) {
        for outer in arguments_for(object).into_iter().map(Value::without_offsets) {
            if !objects.contains(&outer) {
                objects.push(outer);
            }
        }
        done += 1;
    }
    objects
}

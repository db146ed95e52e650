//! Reads a kernel's integers and addresses as a sketch's numbers.

use rustc_hash::FxHashMap;

use super::formulas::{Formulas, Operator};
use super::loads::Message;
use super::number::Number;
use super::{Argument, Differences};
use crate::analysis::index::Operation;
use crate::analysis::kernel::CallTree;
use crate::calls::{Axis, Register, Role};
use crate::llvm::{Attributes, Block, Instruction, Loop, Loops, Opcode, Place, Value};
use crate::offload::Input;

/// How far back from a value its number looks.
const MAX_DEPTH: usize = 100;
/// The size of a warp. The model is of one GPU, whatever the target.
const LANES: i64 = 32;

/// Which iteration of a loop is meant.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Turn {
    First,
    Second,
    Last,
}

/// A loop, by its header, that is at a given turn. Every other is at the one that the host samples.
pub(super) type Moment<'m> = Option<(Block<'m>, Turn)>;

/// The numbers of one kernel, found as they are asked for.
pub(super) struct Reader<'t, 'm> {
    pub tree: &'t CallTree<'m>,
    pub loops: &'t Loops<'m>,
    pub formulas: Formulas,
    /// The sizes that this variant is launched with.
    pub grid: [Number; 3],
    pub block: [Number; 3],
    pub masks: FxHashMap<(Block<'m>, Moment<'m>), Number>,
    pub trips: FxHashMap<Block<'m>, Number>,
    pub messages: Vec<Message<'m>>,
    known: FxHashMap<(Value<'m>, Moment<'m>), Number>,
    depth: usize,
}

impl<'t, 'm> Reader<'t, 'm> {
    pub fn new(tree: &'t CallTree<'m>, differences: &Differences<'_>) -> Self {
        let mut formulas = Formulas::new();
        let mut size = |input| match differences.geometry.get(&input) {
            Some(size) => formulas.expression(size),
            None => formulas.input(input, 32),
        };
        let [grid, block] = [Input::GridSize, Input::BlockSize].map(|kind| Axis::ALL.map(|axis| size(kind(axis))));
        let added = Vec::from_iter(differences.arguments.iter().flat_map(|argument| match *argument {
            Argument::Number(value) => vec![formulas.expression(value)],
            Argument::Reciprocal { divisor, is_signed } => formulas.reciprocal(divisor, is_signed).into(),
        }));
        let parameters = tree.kernel().parameters().skip(tree.kernel().parameter_count() - added.len());
        let known = parameters.map(|parameter| (parameter.value(), None)).zip(added).collect();
        let (masks, trips, messages) = Default::default();
        Self { tree, loops: &tree.nodes[0].loops, formulas, grid, block, masks, trips, messages, known, depth: 0 }
    }

    /// A value, as an instruction in the block `user` sees it.
    pub fn number(&mut self, value: Value<'m>, user: Block<'m>, moment: Moment<'m>) -> Number {
        let moment = value.as_instruction().and_then(|found| match self.loops.around(found.block()) {
            Some(own) if !own.contains(user) => Some((own.header(), Turn::Last)),
            _ => self.within(found.block(), moment),
        });
        if let Some(known) = self.known.get(&(value, moment)) {
            return known.clone();
        }
        self.depth += 1;
        let number = (self.depth < MAX_DEPTH).then(|| self.read(value, moment)).flatten();
        self.depth -= 1;
        let number = number.unwrap_or_else(|| {
            let guess = self.guess();
            self.formulas.cut(guess, value.ty().integer_bits().unwrap_or(64))
        });
        self.known.insert((value, moment), number.clone());
        number
    }

    /// A moment, if its loop holds a block.
    pub fn within(&self, block: Block<'m>, moment: Moment<'m>) -> Moment<'m> {
        moment.filter(|&(header, _)| self.loops.around(header).is_some_and(|own| own.contains(block)))
    }

    /// A stand-in that differs from lane to lane, and from every other.
    pub fn guess(&mut self) -> Number {
        let seed = self.thread() + ((self.formulas.steps.len() as i64) << 10);
        self.formulas.apply(Operator::Guess, [&seed])
    }

    /// The thread's number within its block.
    pub fn thread(&mut self) -> Number {
        self.formulas.apply(Operator::Thread, [])
    }

    /// How far a value moves in each turn of a loop.
    pub fn stride(&mut self, value: Value<'m>, user: Block<'m>, own: Loop<'_, 'm>) -> Number {
        let [first, second] = [Turn::First, Turn::Second].map(|turn| Some((own.header(), turn)));
        self.number(value, user, second) - self.number(value, user, first)
    }

    fn read(&mut self, value: Value<'m>, moment: Moment<'m>) -> Option<Number> {
        let bits = if value.ty().is_pointer() { 64 } else { value.ty().integer_bits().filter(|&bits| bits <= 64)? };
        match self.tree.input(value) {
            Some(Input::GridSize(axis)) => return Some(self.grid[axis as usize].clone()),
            Some(Input::BlockSize(axis)) => return Some(self.block[axis as usize].clone()),
            Some(input) if self.is_argument(input, value) => return Some(self.formulas.input(input, bits)),
            _ => {}
        }
        if let Some(constant) = value.as_unsigned() {
            return Some(self.formulas.operation_on(Operation::Constant(constant), bits, &[]));
        }
        let Some(instruction) = value.as_instruction() else {
            return Some(self.tree.module.base_and_offset(value).1.into());
        };
        let user = instruction.block();
        match (instruction.opcode()?, Role::of(value)) {
            (_, Role::Register(Register::ThreadIndex, axis)) => Some(self.thread_index(axis as usize)),
            (_, Role::Register(Register::BlockIndex, axis)) => {
                Some(self.formulas.apply(Operator::Sample, [&self.grid[axis as usize], &(axis as i64).into()]))
            }
            (_, Role::WarpSize) => Some(LANES.into()),
            // With no operand, it is the lane's number or one of its masks.
            (_, Role::WarpOperation) if value.inputs().next().is_none() => {
                let thread = self.thread();
                Some(self.formulas.apply(Operator::And, [&thread, &(LANES - 1).into()]))
            }
            (Opcode::Phi, _) => self.phi(instruction, moment),
            (Opcode::Offset, _) => Some(self.offset(instruction, moment)),
            (Opcode::AddrSpaceCast | Opcode::PtrToInt | Opcode::IntToPtr, _) => {
                Some(self.number(value.operand(0), user, moment))
            }
            (Opcode::Load, _) => Some(self.loaded(instruction, 0, moment)),
            (Opcode::ExtractElement, _) => {
                let load = value.operand(0).as_instruction().filter(|vector| vector.is(Opcode::Load))?;
                Some(self.loaded(load, value.operand(1).as_unsigned()?, moment))
            }
            _ => {
                let addition = instruction.is_addition().then_some(Operation::Binary(Opcode::Add));
                let operation = addition.or(Operation::of(value))?;
                let operands = Vec::from_iter(value.inputs().map(|operand| self.number(operand, user, moment)));
                Some(self.formulas.operation_on(operation, bits, &operands))
            }
        }
    }

    /// Whether the host has an input among the launch's arguments. It reads no byte that is outside them.
    fn is_argument(&self, input: Input, value: Value<'m>) -> bool {
        match input {
            Input::Parameter(parameter) => !self.tree.is_by_value(parameter),
            Input::Field(parameter, offset) => self.struct_size(parameter).is_some_and(|size| {
                u64::try_from(offset).is_ok_and(|offset| offset + self.tree.module.store_size(value.ty()) <= size)
            }),
            _ => false,
        }
    }

    fn struct_size(&self, parameter: usize) -> Option<u64> {
        let contents = |name| self.tree.kernel().attribute_type(Place::Parameter(parameter), name);
        Some(self.tree.module.allocation_size(contents("byval").or(contents("byref"))?))
    }

    fn thread_index(&mut self, axis: usize) -> Number {
        let mut index = self.thread();
        let is_one = |size: &Number| size.as_constant() == Some(1);
        for size in self.block[..axis].iter().filter(|size| !is_one(size)) {
            index = self.formulas.apply(Operator::Divide, [&index, size]);
        }
        match self.block[axis + 1..].iter().all(is_one) {
            true => index,
            false => self.formulas.apply(Operator::Remainder, [&index, &self.block[axis]]),
        }
    }

    fn offset(&mut self, offset: Instruction<'m>, moment: Moment<'m>) -> Number {
        let (base, constant) = self.tree.module.base_and_offset(*offset);
        if base != *offset {
            return self.number(base, offset.block(), moment) + constant;
        }
        // A struct's member has no scale, so it is left out.
        (0..offset.operand_count()).fold(0.into(), |sum: Number, index| {
            sum + self.number(offset.operand(index), offset.block(), moment) * offset.index_scale(index).unwrap_or(1)
        })
    }

    /// A loop's variable that does not move in equal steps stays at its second value.
    fn phi(&mut self, phi: Instruction<'m>, moment: Moment<'m>) -> Option<Number> {
        let (block, mut incoming) = (phi.block(), phi.incoming());
        let own = self.loops.headed_by(block);
        let next = own.and_then(|own| incoming.iter().find(|&&(_, from)| own.contains(from))).map(|&(next, _)| next);
        incoming.retain(|&(_, from)| own.is_none_or(|own| !own.contains(from)));
        let mut start = self.number(incoming.pop()?.0, block, moment);
        for (value, from) in incoming {
            let (is_taken, value) = (self.edge(from, block, moment), self.number(value, block, moment));
            start = self.formulas.select(&is_taken, &value, &start);
        }
        let turn = moment.filter(|&(header, _)| header == block).map(|(_, turn)| turn);
        let Some((own, next)) = own.zip(next).filter(|_| turn != Some(Turn::First)) else { return Some(start) };
        let first = Some((block, Turn::First));
        let step = self.number(next, block, first) - self.number(*phi, block, first);
        let steps = match turn {
            _ if own.growth(*phi).is_none() => 1.into(),
            Some(Turn::Last) => self.trip_count(own) - 1,
            Some(_) => 1.into(),
            None => self.sampled_turn(own),
        };
        Some(start + self.formulas.multiply(&step, &steps))
    }
}

//! Replaces a kernel's thread and block indices with logical coordinates.
//!
//! Where `threadIdx` and `blockIdx` are only used as `blockIdx * blockDim + threadIdx`, that sum is one coordinate.
//! Otherwise each index that is used is a coordinate of its own.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::Marker;
use crate::analysis::index::{Atom, Expression, Form, Index, Operation};
use crate::analysis::kernel::CallTree;
use crate::calls::{Register, Role};
use crate::llvm::{Builder, Instruction, Opcode, Value};
use crate::offload::{Axis, Input};
use crate::passes::mapping::{Side, Space, Unit};
use crate::passes::variant::Precondition;

/// One coordinate, in terms of the original launch.
struct Coordinate<'m> {
    /// The sizes whose product it stays below.
    sizes: Vec<Input>,
    /// The reads of an index that become the coordinate, and those that become zero.
    reads: Vec<Instruction<'m>>,
    zeroes: Vec<Instruction<'m>>,
    /// The instructions that then have other operands than before.
    changed: Vec<Instruction<'m>>,
}

/// `constants` are the inputs that have been folded. If `counts_threads`, no copy of a thread may be dropped.
pub fn replace_indices<'m>(
    tree: &CallTree<'m>,
    builder: &Builder<'m>,
    unit: Unit,
    constants: &BTreeMap<Input, u64>,
    counts_threads: bool,
) -> Result<Space, &'static str> {
    let coordinates = Vec::from_iter(Axis::ALL.into_iter().flat_map(|axis| along(tree, axis, unit, constants)));
    if coordinates.len() > Axis::ALL.len() {
        return Err("it uses more than three of its indices separately");
    }
    let size =
        |input| constants.get(&input).map_or_else(|| Expression::size(input), |&size| Expression::constant(size));
    let block = Axis::ALL.map(Input::BlockSize).into_iter().filter(|_| unit == Unit::Thread);
    let mut unused = BTreeSet::from_iter(block.chain(Axis::ALL.map(Input::GridSize)));
    let mut space = Space {
        unit,
        sides: Vec::new(),
        has_copies: false,
        is_spread: false,
        sizes: Vec::new(),
        preconditions: BTreeSet::new(),
    };
    for (axis, coordinate) in Axis::ALL.into_iter().zip(&coordinates) {
        let end = coordinate.sizes.iter().fold(Expression::constant(1), |all, &input| all * size(input));
        unused.retain(|input| !coordinate.sizes.contains(input));
        space.preconditions.insert(Precondition::Holds(end.clone().is_within(1, Side::LIMIT)));
        let in_block = match coordinate.sizes[0] {
            Input::GridSize(_) => Some(1),
            block => constants.get(&block).map(|&size| size as u32),
        };
        let most = end.as_constant().and_then(|end| end.try_into().ok());
        space.sides.push(Side { first: 0.into(), end, most, in_block });
        coordinate.replace(builder, Marker::Index(axis).read(builder));
    }
    if coordinates.is_empty() {
        space.sides.push(Side { first: 0.into(), end: 1.into(), most: Some(1), in_block: Some(1) });
    }
    for size in unused.into_iter().map(size) {
        match counts_threads {
            true => drop(space.preconditions.insert(Precondition::Holds(size.is_within(1, 1)))),
            false => space.has_copies |= size.as_constant().is_some_and(|size| size > 1),
        }
    }
    Ok(space)
}

impl<'m> Coordinate<'m> {
    fn replace(&self, builder: &Builder<'m>, marker: Value<'m>) {
        let module = builder.module();
        self.reads.iter().for_each(|read| read.replace_uses_with(marker));
        self.zeroes.iter().for_each(|read| read.replace_uses_with(marker.ty().zero()));
        for &instruction in &self.changed {
            instruction
                .replace_uses_with(module.before(instruction).speculate(instruction, instruction.operands().collect()));
        }
    }
}

/// The coordinates that stand for one axis of the original launch.
fn along<'m>(tree: &CallTree<'m>, axis: Axis, unit: Unit, constants: &BTreeMap<Input, u64>) -> Vec<Coordinate<'m>> {
    let reads = |register| {
        let is_read = |found: &Instruction<'m>| Role::of(**found) == Role::Register(register, axis) && found.is_used();
        Vec::from_iter(tree.instructions().filter(is_read))
    };
    let threads = if unit == Unit::Thread { reads(Register::ThreadIndex) } else { Vec::new() };
    let (blocks, sizes) = (reads(Register::BlockIndex), [Input::BlockSize(axis), Input::GridSize(axis)]);
    let fusion = Fusion { index: Index::of(tree), axis, block_size: constants.get(&sizes[0]).copied() };
    let is_pair = !threads.is_empty() && !blocks.is_empty();
    if let Some(changed) = is_pair.then(|| fusion.steps_to_sums([&threads[..], &blocks].concat())).flatten() {
        return vec![Coordinate { sizes: sizes.into(), reads: threads, zeroes: blocks, changed }];
    }
    let alone = |(reads, size)| Coordinate { sizes: vec![size], reads, zeroes: Vec::new(), changed: Vec::new() };
    [threads, blocks].into_iter().zip(sizes).filter(|(reads, _)| !reads.is_empty()).map(alone).collect()
}

/// Shows that one axis's indices matter only through their sum. The thread's index can then be the whole sum, and the
/// block's zero.
struct Fusion<'t, 'm> {
    index: Index<'t, 'm>,
    axis: Axis,
    block_size: Option<u64>,
}

impl<'m> Fusion<'_, 'm> {
    /// The instructions from the reads up to the values that depend on the sum alone, if every use leads to one.
    fn steps_to_sums(&self, reads: Vec<Instruction<'m>>) -> Option<Vec<Instruction<'m>>> {
        let mut partial = HashSet::<_>::from_iter(reads.iter().map(|read| read.value()));
        let (mut pending, mut steps) = (reads, Vec::new());
        while let Some(value) = pending.pop() {
            for at in value.uses() {
                let user = at.user.as_instruction().filter(|&user| self.is_exact(user, at.index))?;
                let form = self.form(user);
                let hides_index = |atom: &Atom<'m>| match atom {
                    Atom::Opaque(value) => *value == *user || partial.contains(value),
                    other => matches!(other, Atom::Exit(_)),
                };
                if form.atoms().any(hides_index) {
                    return None;
                }
                if !steps.contains(&user) {
                    steps.push(user);
                    if !self.is_of_sum(form) {
                        partial.insert(*user);
                        pending.push(user);
                    }
                }
            }
        }
        Some(steps)
    }

    /// Whether an instruction is a polynomial in this operand, whichever way the sum is split.
    fn is_exact(&self, user: Instruction<'m>, operand: usize) -> bool {
        match user.opcode() {
            Some(Opcode::Sub | Opcode::Mul | Opcode::Trunc) => true,
            Some(Opcode::Shl) => operand == 0,
            Some(Opcode::Offset | Opcode::ZExt | Opcode::SExt) => self.never_wraps(user, operand),
            _ => user.is_addition(),
        }
    }

    fn never_wraps(&self, cast: Instruction<'m>, operand: usize) -> bool {
        let (value, block) = (cast.operand(operand), Form::from(Atom::BlockIndex(self.axis)));
        let is_part_of_sum = |source| {
            [Atom::ThreadIndex(self.axis).into(), self.size() * block.clone(), block.clone()]
                .contains(&self.form(source))
        };
        match value.ty().integer_bits() {
            None | Some(64) => cast.is(Opcode::Offset),
            Some(32) => value.as_instruction().is_some_and(is_part_of_sum),
            _ => false,
        }
    }

    fn is_of_sum(&self, form: Form<'m>) -> bool {
        let (thread, block) = (Atom::ThreadIndex(self.axis), Atom::BlockIndex(self.axis));
        let in_terms_of_sum = Form::from(thread.clone()) - self.size() * block.clone().into();
        !form.substituted(|atom| (*atom == thread).then(|| in_terms_of_sum.clone())).atoms().any(|atom| *atom == block)
    }

    /// A value's form, with the block's size written in one way.
    fn form(&self, value: Instruction<'m>) -> Form<'m> {
        self.index.form(*value, value).substituted(|atom| match atom {
            Atom::Fixed(fixed) => self.is_size(fixed).then(|| self.size()),
            &Atom::Wrap(cast, operand) => {
                let is_widening = matches!(cast.opcode(), Some(Opcode::Offset | Opcode::ZExt | Opcode::SExt));
                (is_widening && self.never_wraps(cast, operand)).then(Form::default)
            }
            _ => None,
        })
    }

    fn is_size(&self, fixed: &Expression) -> bool {
        match fixed.operation {
            Operation::Resize { .. } => fixed.bits >= 16 && self.is_size(&fixed.operands[0]),
            other => other == Operation::Input(Input::BlockSize(self.axis)),
        }
    }

    fn size(&self) -> Form<'m> {
        let unknown = || Atom::Fixed(Expression::size(Input::BlockSize(self.axis))).into();
        self.block_size.map_or_else(unknown, |size| size.cast_signed().into())
    }
}

//! Finds what a stretch of code asks of memory, and gathers the requests whose lanes lie alike.

use std::collections::BTreeMap;

use super::number::Number;
use super::values::Reader;
use crate::analysis::kernel::CallTree;
use crate::analysis::reachable;
use crate::llvm::{Attributes, Instruction, Loop, Opcode, Parameter, Place, Value};

/// The address space of shared memory, on NVIDIA's and AMD's GPUs alike. Those above it are constant or private.
pub(super) const SHARED_SPACE: u32 = 3;
/// The most that one lane moves in one request.
const WIDEST: i64 = 16;
/// The least that a cache fetches.
const SECTOR: i64 = 32;

/// As `enum access_kind` in `runtime/model/sketch.h`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    Load,
    Store,
    Atomic,
}

/// One instruction's use of global or shared memory.
#[derive(Clone, Copy)]
pub(super) struct Touch<'m> {
    pub kind: Kind,
    pub is_shared: bool,
    /// What the pointer is derived from.
    pub buffer: Value<'m>,
    pointer: Value<'m>,
    bytes: i64,
    alignment: i64,
}

/// Some requests of one stretch that differ only by what all lanes share. The first stands for them all.
pub(super) struct Access<'m> {
    pub touch: Touch<'m>,
    pub address: Number,
    /// How far the innermost loop moves the address in each turn, and the loop around that. Without one, it is a sector.
    pub strides: [Number; 2],
    /// The trip count of the innermost loop.
    pub turns: Number,
    pub bytes: i64,
    pub requests: usize,
    /// How many of the requests are not for the sectors of an earlier one.
    pub fresh: usize,
}

impl<'m> Touch<'m> {
    pub fn all_of(instruction: Instruction<'m>, tree: &CallTree<'m>) -> Vec<Self> {
        let size = |ty| tree.module.store_size(ty) as i64;
        let touch = |kind, pointer, bytes, alignment| {
            let (buffer, is_shared) = buffer_of(pointer, tree)?;
            Some(Self { kind, is_shared, buffer, pointer, bytes, alignment })
        };
        if let Some(pointer) = instruction.address() {
            let kind = if instruction.is(Opcode::Load) { Kind::Load } else { Kind::Store };
            return Vec::from_iter(match instruction.accessed_type() {
                Some(ty) => touch(kind, pointer, size(ty), instruction.alignment() as i64),
                None => touch(Kind::Atomic, pointer, size(instruction.operand(1).ty()), 1),
            });
        }
        // A copy, whether `memcpy` or an asynchronous one, names its destination first.
        let Some(call) = instruction.as_call().filter(|call| call.may_write() && !call.is_annotation()) else {
            return Vec::new();
        };
        let length = call.is_memory_intrinsic().then(|| call.operand(2).as_signed()).flatten();
        let pointers = [Kind::Store, Kind::Load].into_iter().zip(call.arguments());
        let pointers = pointers.filter(|(_, pointer)| pointer.ty().is_pointer());
        pointers.filter_map(|(kind, pointer)| touch(kind, pointer, length.unwrap_or(WIDEST), 1)).collect()
    }

    /// The alignment that the back end will find, if the offset in the buffer ends in so many zeros.
    fn alignment_at(self, zeros: u32) -> i64 {
        let promised = |own: Parameter<'_>| own.function().number(Place::Parameter(own.index()), "align");
        let of_buffer = self.buffer.as_parameter().and_then(promised).map_or(1, |bytes| bytes as i64);
        of_buffer.min(1 << zeros.min(WIDEST.ilog2()))
    }
}

/// What a pointer into global or shared memory is derived from, and whether it is shared.
pub(super) fn buffer_of<'m>(pointer: Value<'m>, tree: &CallTree<'m>) -> Option<(Value<'m>, bool)> {
    let is_choice = |value: &Value<'_>| value.is(Opcode::Phi) || value.is(Opcode::Select);
    let choices = |value: Value<'m>| {
        let pointers = value.operands().filter(move |operand| is_choice(&value) && operand.ty().is_pointer());
        pointers.map(Value::without_offsets)
    };
    let buffer = reachable([pointer.without_offsets()], choices).find(|value| !is_choice(value))?;
    let space = buffer.ty().address_space()?.max(pointer.ty().address_space()?);
    let is_struct = buffer.as_parameter().is_some_and(|parameter| tree.is_by_value(parameter.index()));
    (space <= SHARED_SPACE && !is_struct && !buffer.is(Opcode::Alloca)).then_some((buffer, space == SHARED_SPACE))
}

impl<'m> Reader<'_, 'm> {
    /// `stretch` is all or part of a basic block.
    pub fn accesses(&mut self, stretch: &[Instruction<'m>]) -> Vec<Access<'m>> {
        let (block, tree) = (stretch[0].block(), self.tree);
        let mut neighbours = BTreeMap::<_, Vec<_>>::new();
        for mut touch in stretch.iter().flat_map(|&instruction| Touch::all_of(instruction, tree)) {
            let address = self.number(touch.pointer, block, None);
            let offset = address.clone() - self.number(touch.buffer, block, None);
            touch.alignment = touch.alignment.max(touch.alignment_at(self.formulas.trailing_zeros(&offset)));
            let Number { terms, constant } = address;
            // Each shared array starts at 0, so only its name tells it from another.
            let array = touch.buffer.as_global().map(|array| array.name());
            neighbours.entry((touch.kind, array, terms)).or_default().push((constant, touch));
        }

        let mut accesses: Vec<(Number, Access<'m>)> = Vec::new();
        for ((_, _, terms), touches) in neighbours {
            let mut end_of_sector = i64::MIN;
            for (constant, touch) in merged(touches) {
                let (address, bytes) = (Number { terms: terms.clone(), constant }, touch.bytes.min(WIDEST));
                let lanes = self.formulas.varying_part(&address);
                let is_alike = |(other, access): &(Number, Access<'m>)| {
                    (other, access.touch.buffer, access.touch.kind, access.bytes)
                        == (&lanes, touch.buffer, touch.kind, bytes)
                };
                let index = accesses.iter().position(is_alike).unwrap_or_else(|| {
                    let own = self.loops.around(block).filter(|_| !touch.is_shared);
                    let strides = [own, own.and_then(Loop::parent)]
                        .map(|own| own.map_or(SECTOR.into(), |own| self.stride(touch.pointer, block, own)));
                    let turns = own.map_or(1.into(), |own| self.turns_of_warp(own));
                    accesses
                        .push((lanes.clone(), Access { touch, address, strides, turns, bytes, requests: 0, fresh: 0 }));
                    accesses.len() - 1
                });
                let access = &mut accesses[index].1;
                access.requests += (touch.bytes as usize).div_ceil(WIDEST as usize);
                if constant >= end_of_sector {
                    access.fresh += (touch.bytes as usize).div_ceil(SECTOR as usize);
                    end_of_sector = constant.saturating_add(SECTOR);
                }
            }
        }
        accesses.into_iter().map(|(_, access)| access).collect()
    }
}

/// Sorts accesses by their offsets, and joins those that the back end will.
fn merged(mut touches: Vec<(i64, Touch<'_>)>) -> Vec<(i64, Touch<'_>)> {
    touches.sort_by_key(|&(offset, _)| offset);
    touches.dedup_by(|(offset, touch), (start, first)| {
        let span = offset.wrapping_sub(*start).saturating_add(touch.bytes);
        let joins = touch.kind != Kind::Atomic && (1..=first.alignment.min(WIDEST)).contains(&span);
        first.bytes = if joins { first.bytes.max(span) } else { first.bytes };
        joins
    });
    touches
}

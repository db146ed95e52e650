//! How many turns a tile has, and where each value that passes between a block's threads lies in shared memory.

use super::cut::Cut;
use super::flow::Flow;
use super::order::WINDOW;
use super::strides::{Direction, Strides};
use crate::llvm::{Builder, Instruction, Module, Opcode, Type, Value};
use crate::passes::rounding;
use crate::passes::variant::ALIGNMENT;

/// How many producers a block has.
pub(super) const PRODUCERS: u64 = 256;
/// The most that the tiles may take. A few blocks then still fit on a multiprocessor.
const MAX_BYTES: u64 = 42 << 10;
/// The most items that a producer has in a tile, and the most instructions and loaded bytes that those may come to.
const MAX_ITEMS: u64 = 16;
const MAX_INSTRUCTIONS: u64 = 512;
const MAX_LOADED_BYTES: u64 = 160;
/// How many rows of memory one producer may walk.
const MAX_OWN_ROWS: u64 = 4;

/// One value for each of a block's consumers and each of some turns, in shared memory.
#[derive(Clone, Copy)]
pub(super) struct Tile<'m> {
    pub ty: Type<'m>,
    size: u64,
    offset: u64,
    /// The bytes from one consumer's value to the next one's, and from one turn's to the next one's.
    row_pitch: u64,
    turn_pitch: u64,
}

/// A consumer's number in its block and a turn's in its tile, as `i32`.
#[derive(Clone, Copy)]
pub(super) struct Place<'m> {
    pub row: Value<'m>,
    pub turn: Value<'m>,
}

/// Some consecutive places. The first one's number in their direction is a multiple of how many there are.
#[derive(Clone, Copy)]
pub(super) struct Run<'m> {
    pub first: Place<'m>,
    pub direction: Direction,
    pub length: u64,
}

impl<'m> Run<'m> {
    /// One consumer's place in a tile that has no turns.
    pub fn at_row(row: Value<'m>) -> Self {
        Self { first: Place { row, turn: row.ty().zero() }, direction: Direction::Threads, length: 1 }
    }
}

impl<'m> Tile<'m> {
    /// Lays out one value for each consumer at `end`, which it moves on.
    pub fn for_rows(module: &Module, ty: Type<'m>, rows: u64, end: &mut u64) -> Self {
        let size = module.allocation_size(ty);
        Self { ty, size, offset: take(end, rows * size), row_pitch: size, turn_pitch: 0 }
    }

    /// Loads a run's values, in a way that LLVM merges into wide accesses if they are contiguous.
    pub fn load(&self, builder: &Builder<'m>, base: Value<'m>, run: Run<'m>) -> Vec<Value<'m>> {
        let load = |(address, alignment)| {
            let value = builder.load(self.ty, address, 0);
            value.as_instruction().expect("it is a load").set_alignment(alignment);
            value
        };
        self.addresses(builder, base, run).into_iter().map(load).collect()
    }

    /// Stores them likewise.
    pub fn store(
        &self,
        builder: &Builder<'m>,
        base: Value<'m>,
        run: Run<'m>,
        values: impl IntoIterator<Item = Value<'m>>,
    ) {
        for ((address, alignment), value) in self.addresses(builder, base, run).into_iter().zip(values) {
            builder.store_aligned(value, address, alignment);
        }
    }

    fn addresses(&self, builder: &Builder<'m>, base: Value<'m>, run: Run<'m>) -> Vec<(Value<'m>, u64)> {
        let times = |number, pitch: u64| builder.binary(Opcode::Mul, number, builder.context().i32(pitch as u32));
        let offset =
            builder.binary(Opcode::Add, times(run.first.row, self.row_pitch), times(run.first.turn, self.turn_pitch));
        let first = builder.advance(base, offset);
        let pitch = if run.direction == Direction::Turns { self.turn_pitch } else { self.row_pitch };
        let span = if pitch == self.size { run.length * self.size } else { self.size };
        let address = |lane: u64| builder.offset(first, (self.offset + lane * pitch).cast_signed());
        (0..run.length).map(|lane| (address(lane), alignment_within(span, lane * pitch))).collect()
    }
}

/// The alignment of an address that is some bytes into an aligned span.
pub(super) fn alignment_within(span: u64, offset: u64) -> u64 {
    1 << (span | offset | ALIGNMENT).trailing_zeros()
}

fn take(end: &mut u64, bytes: u64) -> u64 {
    std::mem::replace(end, (*end + bytes).next_multiple_of(ALIGNMENT))
}

/// The tiles of one loop. There are two buffers of them: producers have one while consumers have the other.
pub(super) struct Layout<'m> {
    pub rows: u64,
    pub turns: u64,
    /// How many neighbours a producer takes together.
    pub width: u64,
    pub buffer_bytes: u64,
    tiles: Vec<(Instruction<'m>, Tile<'m>)>,
}

impl<'m> Layout<'m> {
    /// Takes as many turns as fit the limits, unless even one run for each producer does not fit in memory.
    pub fn of(
        module: &Module,
        flow: &Flow<'m>,
        cut: &Cut<'m>,
        strides: &Strides<'m>,
        rows: u64,
        width: u64,
    ) -> Option<Self> {
        let instructions = cut.produced.iter().filter(|found| !rounding::is_fence(***found)).count() as u64;
        let own_loads = strides.early_loads.iter().filter(|&&load| flow.varies(load));
        let loaded_bytes: u64 = own_loads.map(|load| module.store_size(load.ty()).max(4)).sum();
        let most_turns =
            cut.body.repeats.as_unsigned().map_or(u64::MAX, |repeats| repeats.saturating_mul(2)).min(WINDOW as u64 / 4);
        let is_modest = |items: u64| {
            items * instructions <= MAX_INSTRUCTIONS
                && items * loaded_bytes <= MAX_LOADED_BYTES
                && items * PRODUCERS / rows <= most_turns
        };
        let halves = std::iter::successors(Some(MAX_ITEMS), |&items| (items > width).then_some(items / 2));
        let layouts = halves.filter(|&items| items == width || is_modest(items)).map(|items| {
            let mut layout = Self { rows, turns: items * PRODUCERS / rows, width, buffer_bytes: 0, tiles: Vec::new() };
            layout.add_tiles(module, flow, cut, strides.direction);
            layout
        });
        layouts.into_iter().find(|layout| 2 * layout.buffer_bytes <= MAX_BYTES)
    }

    /// A consumer's result takes the place of an input where it can. The producer that stores it then refills that.
    fn add_tiles(&mut self, module: &Module, flow: &Flow<'m>, cut: &Cut<'m>, direction: Direction) {
        let mut spare = Vec::new();
        for value in cut.produced_values() {
            let is_common = cut.is_common(flow, value);
            let tile = self.new_tile(module, value.ty(), (!is_common).then_some(direction));
            spare.extend((!is_common && !cut.early_results.contains(&value)).then_some(tile));
            self.tiles.push((value, tile));
        }
        for &value in &cut.late_results {
            let tile = match spare.iter().position(|tile| tile.size == module.allocation_size(value.ty())) {
                Some(found) => Tile { ty: value.ty(), ..spare.remove(found) },
                None => self.new_tile(module, value.ty(), Some(direction)),
            };
            self.tiles.push((value, tile));
        }
    }

    /// A tile that is filled in some direction, or that has one row for all. A row's pitch is an odd multiple of the
    /// widest access, so that the consumers' reads do not conflict.
    fn new_tile(&mut self, module: &Module, ty: Type<'m>, direction: Option<Direction>) -> Tile<'m> {
        let (size, Self { rows, turns, .. }) = (module.allocation_size(ty), &*self);
        let padded = (turns * size).next_multiple_of(2 * ALIGNMENT) + ALIGNMENT;
        let (row_pitch, turn_pitch, bytes) = match direction {
            None => (0, size, turns * size),
            Some(Direction::Turns) => (padded, size, rows * padded),
            Some(Direction::Threads) => (size, rows * size, turns * rows * size),
        };
        Tile { ty, size, offset: take(&mut self.buffer_bytes, bytes), row_pitch, turn_pitch }
    }

    /// The tile of one of the cut's inputs or results.
    pub fn tile(&self, value: Instruction<'m>) -> &Tile<'m> {
        &self.tiles.iter().find(|(own, _)| *own == value).expect("the value has a tile").1
    }

    /// The places that one producer has in every tile.
    pub fn runs_of(&self, builder: &Builder<'m>, producer: Value<'m>, strides: &Strides<'m>) -> Vec<Run<'m>> {
        let direction = strides.direction;
        let (fast, slow) =
            if direction == Direction::Turns { (self.turns, self.rows) } else { (self.rows, self.turns) };
        let with = |opcode, value, number: u64| builder.binary(opcode, value, builder.context().i32(number as u32));
        // Rows in one producer share what they load in common, but each needs registers for its own addresses.
        let has_own_rows = direction == Direction::Turns && strides.has_own_accesses();
        let across =
            (fast / self.width).min(if has_own_rows { PRODUCERS * MAX_OWN_ROWS / self.rows } else { PRODUCERS });
        let first_fast = with(Opcode::Mul, with(Opcode::URem, producer, across), self.width);
        let first_slow = if across == PRODUCERS { producer.ty().zero() } else { with(Opcode::UDiv, producer, across) };
        let mut runs = Vec::new();
        for fast in (0..fast).step_by((across * self.width) as usize) {
            for slow in (0..slow).step_by((PRODUCERS / across) as usize) {
                let (fast, slow) = (with(Opcode::Add, first_fast, fast), with(Opcode::Add, first_slow, slow));
                let (turn, row) = if direction == Direction::Turns { (fast, slow) } else { (slow, fast) };
                runs.push(Run { first: Place { row, turn }, direction, length: self.width });
            }
        }
        runs
    }
}

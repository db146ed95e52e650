//! The calls that keep data on a device between launches. `runtime/resident.c` answers them.

use super::support::PREFIX;
use super::{Launch, MapType, Maps, Transfer, TransferKind, Write, openmp};
use crate::llvm::{Attributes, Builder, Comparison, Instruction, Module, Opcode, Place, Sweep, Value};

/// Nothing smaller is kept. `runtime/kept.h` has the same number.
pub const MIN_KEPT_BYTES: u64 = 256;

const MAY_BE_KEPT: u64 = 1;

/// What the host does to some bytes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub enum Mode {
    /// It may read them.
    Read,
    /// It may read them, and may write them.
    Write,
    /// It is certain to write them all, without reading any.
    Overwrite,
}

/// What a kernel may write by way of one of its pointers.
#[derive(Clone, Copy, PartialEq, Eq, Default, Debug)]
pub struct Written(u64);

impl Written {
    /// The pointer's target, and whatever that points to.
    pub const ANYTHING: Self = Self(u64::MAX);
    /// Whatever the pointer's target points to, but not the target.
    pub const POINTEES: Self = Self(!1);

    /// What the pointers in these bytes of the target point to.
    pub fn pointees_at(offset: i64, size: u64) -> Self {
        let Ok(start) = u64::try_from(offset) else { return Self::POINTEES };
        Self((start / 8..(start + size).div_ceil(8).min(63)).map(|word| 2 << word).sum())
    }

    /// What either may write.
    pub fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// One of a launch's maps that moves data or makes room for it.
#[derive(Clone, Copy, Debug)]
pub struct Section<'m> {
    /// Which map.
    pub slot: usize,
    /// Where it begins, if one value says so.
    pub begin: Option<Value<'m>>,
    /// Why it cannot stay on the device, if that is known before run time.
    pub obstacle: Option<&'static str>,
}

/// The part of the run-time support that knows which of the host's memory a device has a copy of.
#[derive(Clone, Copy, Debug)]
pub enum Keeper {
    /// It holds OpenMP mappings.
    Resident,
}

impl Keeper {
    /// Announces accesses of `size` bytes at each address of a sweep.
    pub fn touch<'m>(self, builder: &Builder<'m>, sweep: &Sweep<'m>, size: Value<'m>, mode: Mode) {
        let context = builder.context();
        let word = |value: Value<'m>| builder.reinterpret(builder.freeze(value), context.integer(64));
        let strides = match &sweep.strides[..] {
            [] => context.pointer().zero(),
            strides => builder.array_on_stack(context.integer(64), strides.as_flattened().iter().copied().map(word)),
        };
        let depth = context.i32(sweep.strides.len() as u32);
        self.tell(
            builder,
            "touch",
            &[builder.freeze(sweep.start), word(size), context.i32(mode as u32), strides, depth],
        );
    }

    /// Announces accesses that may be anywhere.
    pub fn touch_everything(self, builder: &Builder<'_>, mode: Mode) {
        let everywhere = Sweep { start: builder.context().pointer().zero(), strides: Vec::new() };
        self.touch(builder, &everywhere, builder.context().i64(u64::MAX), mode.min(Mode::Write));
    }

    /// Announces that a block of the heap is freed.
    pub fn free<'m>(self, builder: &Builder<'m>, block: Value<'m>) {
        self.tell(builder, "free", &[block]);
    }

    /// Puts the host and the device in the state that the program's own transfers would have left.
    pub fn release(self, builder: &Builder<'_>) {
        self.tell(builder, "release", &[]);
    }

    /// Lets go of everything without copying it back.
    pub fn abandon(self, builder: &Builder<'_>) {
        self.tell(builder, "abandon", &[]);
    }

    /// A leading pointer is only compared with others, and saying so keeps what is known of its target.
    fn tell<'m>(self, builder: &Builder<'m>, news: &str, arguments: &[Value<'m>]) {
        let part = match self {
            Self::Resident => "resident",
        };
        let call = builder.call(&format!("{PREFIX}{part}_{news}"), builder.context().void(), arguments);
        if arguments.first().is_some_and(|first| first.ty().is_pointer()) {
            ["readonly", "captures"].into_iter().for_each(|name| call.add(Place::Parameter(0), name, 0));
        }
    }
}

impl<'m> Launch<'m> {
    /// Whether this is an OpenMP launch that ends before it returns, and whose maps say everything that it maps.
    pub fn can_keep_data(&self, host: &'m Module) -> bool {
        self.maps().is_some_and(are_plain) && openmp::waits(host, self.call)
    }

    /// The maps that may be large enough to keep.
    pub fn sections(&self, host: &'m Module) -> Vec<Section<'m>> {
        let Some(maps) = self.maps() else { return Vec::new() };
        let element = |array: Value<'m>, slot, ty| match array.as_variable().and_then(|array| array.constant_contents())
        {
            Some(contents) => host.read_constant(contents, Maps::offset(slot), ty),
            None => Write::value_before(host, *self.call, array, Maps::offset(slot), ty),
        };
        let may_be_large = |slot| {
            let size = element(maps.sizes, slot, host.context().integer(64)).and_then(Value::as_unsigned);
            size.is_none_or(|size| size >= MIN_KEPT_BYTES)
        };
        let is_data = |map: MapType| !map.has(MapType::LITERAL | MapType::ATTACH | MapType::PRIVATE);
        let slots = (0..maps.types.len()).filter(|&slot| is_data(maps.types[slot]) && may_be_large(slot));
        let section = |slot| {
            let begin = element(maps.begins, slot, host.context().pointer());
            Section { slot, begin, obstacle: obstacle(maps, slot, begin) }
        };
        slots.filter(|&slot| maps.types[slot].parent().is_none()).map(section).collect()
    }

    /// Has the support keep these sections on the device. `written` says what the kernel does with each parameter.
    pub fn keep_resident(&self, host: &'m Module, sections: &[Section<'m>], written: &[Written]) {
        let (context, maps) = (host.context(), self.maps().expect("only OpenMP launches have sections"));
        let mut parameters = written.iter().skip(1);
        let mut table: Vec<_> = (maps.types.iter())
            .map(|map| {
                [if map.has(MapType::PARAMETER) { parameters.next().map_or(u64::MAX, |bits| bits.0) } else { 0 }, 0]
            })
            .collect();
        for section in sections.iter().filter(|section| section.obstacle.is_none()) {
            table[section.slot][1] = MAY_BE_KEPT;
        }
        let words: Vec<_> = table.as_flattened().iter().map(|&word| context.i64(word)).collect();
        let table = host.add_constant(".hetlink.sections", context.integer(64).constant_array(&words));
        let [device, block] = [openmp::DEVICE_OPERAND, openmp::BLOCK_OPERAND].map(|index| self.call.operand(index));
        Keeper::Resident.tell(&host.before(*self.call), "launch", &[device, block, table.value()]);
    }

    /// Where the host's version of an OpenMP kernel starts, which runs if the launch fails.
    pub fn fallback(&self) -> Option<Instruction<'m>> {
        let test = self.call.uses().first()?.user.as_instruction().filter(|_| self.maps().is_some())?;
        let on_failure = match test.comparison().filter(|_| test.operand(1).is_zero())? {
            Comparison::Equal => 1,
            Comparison::NotEqual => 0,
            _ => return None,
        };
        let branch = test.uses().first()?.user.as_instruction().filter(|branch| branch.is(Opcode::Br))?;
        branch.block().successors().nth(on_failure)?.instructions().find(|first| !first.is(Opcode::Phi))
    }
}

impl<'m> Transfer<'m> {
    /// Whether this ends before it returns, and its maps say everything that it maps.
    pub fn can_keep_data(&self) -> bool {
        are_plain(&self.maps) && !self.call.callee_name().contains("nowait")
    }

    /// Has the support release the data that this would otherwise find on the device.
    pub fn release_conflicts(&self, host: &'m Module) {
        let allocates = host.context().i32((self.kind == TransferKind::Enter).into());
        let arguments: Vec<_> = self.call.arguments().skip(1).take(6).chain([allocates]).collect();
        Keeper::Resident.tell(&host.before(*self.call), "transfer", &arguments);
    }
}

fn are_plain(maps: &Maps<'_>) -> bool {
    let is_plain = |map: &MapType| {
        let sets_private_pointer = map.has(MapType::ATTACH) && map.has(MapType::PRIVATE | MapType::PARAMETER);
        !map.has(MapType::POINTEE | MapType::NON_CONTIGUOUS) && !sets_private_pointer
    };
    maps.mappers.is_zero() && maps.types.iter().all(is_plain)
}

fn obstacle(maps: &Maps<'_>, slot: usize, begin: Option<Value<'_>>) -> Option<&'static str> {
    let ordinary = MapType::TO | MapType::FROM | MapType::PARAMETER | MapType::IMPLICIT;
    if maps.types[slot].without(ordinary) != MapType(0) {
        Some("its map has a modifier")
    } else if maps.types.iter().any(|map| map.parent() == Some(slot)) {
        Some("it is mapped member by member")
    } else {
        begin.is_some_and(|begin| begin.without_offsets().is(Opcode::Alloca)).then_some("it is on the stack")
    }
}

//! OpenMP's map clauses, as the arrays that the runtime is given.

use std::ops::BitOr;

use crate::llvm::{Call, Module, Value};

/// The bits that say what one map does.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct MapType(pub u64);

#[allow(missing_docs)]
impl MapType {
    pub const TO: Self = Self(0x1);
    pub const FROM: Self = Self(0x2);
    pub const ALWAYS: Self = Self(0x4);
    pub const DELETE: Self = Self(0x8);
    pub const POINTEE: Self = Self(0x10);
    pub const PARAMETER: Self = Self(0x20);
    pub const RETURN: Self = Self(0x40);
    pub const PRIVATE: Self = Self(0x80);
    pub const LITERAL: Self = Self(0x100);
    pub const IMPLICIT: Self = Self(0x200);
    pub const CLOSE: Self = Self(0x400);
    pub const PRESENT: Self = Self(0x1000);
    pub const HOLD: Self = Self(0x2000);
    pub const ATTACH: Self = Self(0x4000);
    pub const NON_CONTIGUOUS: Self = Self(1 << 44);
    const PARENT_SHIFT: u32 = 48;

    /// Whether any of these bits is set.
    pub fn has(self, bits: Self) -> bool {
        self.0 & bits.0 != 0
    }

    /// This, with some bits cleared.
    pub fn without(self, bits: Self) -> Self {
        Self(self.0 & !bits.0)
    }

    /// The slot of the struct that this is a member of.
    pub fn parent(self) -> Option<usize> {
        ((self.0 >> Self::PARENT_SHIFT) as usize).checked_sub(1)
    }

    /// This, as a member of the struct in another slot.
    pub fn with_parent(self, slot: usize) -> Self {
        Self(self.0 & ((1 << Self::PARENT_SHIFT) - 1) | (slot as u64 + 1) << Self::PARENT_SHIFT)
    }
}

impl BitOr for MapType {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// The maps of one launch or transfer. Each array has an 8-byte slot for each map.
#[derive(Clone, Debug)]
pub struct Maps<'m> {
    /// The pointers that the program indexes from, or the bits of by-value arguments.
    pub bases: Value<'m>,
    /// Where each mapped range begins.
    pub begins: Value<'m>,
    /// How many bytes each range has.
    pub sizes: Value<'m>,
    /// What each map does.
    pub types: Vec<MapType>,
    /// The source text of each map, or null.
    pub names: Value<'m>,
    /// The user-defined mapper of each map, or null.
    pub mappers: Value<'m>,
}

impl<'m> Maps<'m> {
    /// The size of a slot.
    pub const SLOT: i64 = 8;

    /// Reads the runtime's arguments: the count, then the six arrays.
    pub(super) fn decode([count, bases, begins, sizes, types, names, mappers]: [Value<'m>; 7]) -> Option<Self> {
        let count = usize::try_from(count.as_unsigned()?).ok()?;
        let contents = if count == 0 { types } else { types.as_variable()?.constant_contents()? };
        let types: Vec<_> =
            contents.elements().take(count).map(|bits| bits.as_unsigned().map(MapType)).collect::<Option<_>>()?;
        (types.len() == count).then_some(Self { bases, begins, sizes, types, names, mappers })
    }

    /// How far into each array a slot is.
    pub fn offset(slot: usize) -> i64 {
        slot as i64 * Self::SLOT
    }

    /// The source text of a map, if the compiler recorded it.
    pub fn name(&self, slot: usize) -> Option<String> {
        let text = self
            .names
            .as_variable()?
            .initialiser()?
            .elements()
            .nth(slot)?
            .as_variable()?
            .initialiser()?
            .as_c_string()?;
        text.split(';').nth(1).filter(|&name| name != "unknown" && !name.is_empty()).map(str::to_owned)
    }
}

/// What a transfer does with its maps.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum TransferKind {
    /// The start of `target data`, or `target enter data`.
    Enter,
    /// The end of `target data`, or `target exit data`.
    Exit,
    /// `target update`.
    Update,
}

/// A call that maps or moves data outside a launch.
#[derive(Clone, Debug)]
pub struct Transfer<'m> {
    /// The call to the runtime.
    pub call: Call<'m>,
    /// What it does.
    pub kind: TransferKind,
    /// What it does that to.
    pub maps: Maps<'m>,
}

impl<'m> Transfer<'m> {
    pub(super) fn all_in(host: &'m Module) -> Vec<Self> {
        let mut all = Vec::new();
        for (verb, kind) in
            [("begin", TransferKind::Enter), ("end", TransferKind::Exit), ("update", TransferKind::Update)]
        {
            let functions =
                ["", "_nowait"].map(|mode| host.function(&format!("__tgt_target_data_{verb}{mode}_mapper")));
            for call in functions.into_iter().flatten().flat_map(|function| function.callers()) {
                let arguments: Vec<_> = call.arguments().skip(2).take(7).collect();
                all.extend(arguments.try_into().ok().and_then(Maps::decode).map(|maps| Self { call, kind, maps }));
            }
        }
        all
    }
}

//! References to the symbols of other devices.
//!
//! A part refers to symbol `x` of device N through a declaration named `[target][N]x`.

use std::collections::HashSet;

use super::DeviceId;
use crate::llvm::{Call, Global, Module};

const PREFIX: &str = "[target][";

/// The name by which other devices know a symbol of `device`.
pub fn name(device: DeviceId, symbol: &str) -> String {
    format!("{PREFIX}{device}]{symbol}")
}

/// The device and the symbol that a name such as `[target][1]kernel` stands for.
pub fn parse_name(name: &str) -> Option<(DeviceId, &str)> {
    let (number, symbol) = split_name(name.as_bytes())?;
    Some((DeviceId::new(str::from_utf8(number).ok()?.parse().ok()?)?, &name[name.len() - symbol.len()..]))
}

/// The unchecked device number in a name, and the rest.
pub(super) fn split_name(name: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = name.strip_prefix(PREFIX.as_bytes())?;
    let end = rest.iter().position(|&byte| byte == b']')?;
    Some((&rest[..end], &rest[end + 1..]))
}

/// The calls that have another device's symbol as an operand.
pub(super) fn calls_with_references(part: &Module) -> Vec<Call<'_>> {
    let uses = Reference::all_in(part).flat_map(|reference| reference.declaration.uses().into_iter().rev());
    let mut seen = HashSet::new();
    uses.filter_map(|at| at.user.as_call()).filter(|&call| seen.insert(call)).collect()
}

/// A declaration that stands for a symbol of another device.
#[derive(Clone, Debug)]
pub struct Reference<'m> {
    /// The declaration, in the part that makes the reference.
    pub declaration: Global<'m>,
    /// The device that has the symbol.
    pub device: DeviceId,
    /// The symbol's name on that device.
    pub symbol: String,
}

impl<'m> Reference<'m> {
    /// What this global stands for, if it is a reference.
    pub fn of(declaration: Global<'m>) -> Option<Self> {
        parse_name(&declaration.name()).map(|(device, symbol)| Self { declaration, device, symbol: symbol.to_owned() })
    }

    /// All the references that a part makes.
    pub fn all_in(part: &'m Module) -> impl Iterator<Item = Self> {
        part.symbols().filter_map(Self::of)
    }
}

//! Gives each entity of a text to a device, and looks names up.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::fault;
use super::outline::{Entity, EntityKind, Outline};
use super::token::{Kind, Name, Token, tokens};
use crate::llvm::SyntaxError;
use crate::module::DeviceId;

/// The position of an entity in its text's list.
pub type EntityIndex = usize;

pub struct Symbols<'t> {
    pub text: &'t [u8],
    pub entities: Vec<Entity<'t>>,
    /// The entities of each device, and of the host.
    pub owned: BTreeMap<DeviceId, Vec<EntityIndex>>,
    names: FxHashMap<(DeviceId, Name<'t>), EntityIndex>,
    /// Most names are `!N`. Those are kept by device and number, unless the number is far too large for a table.
    nodes: [Vec<Option<EntityIndex>>; DeviceId::COUNT],
    has_mangled_names: bool,
}

impl<'t> Symbols<'t> {
    pub fn collect(text: &'t [u8], outline: Outline<'t>) -> Result<Self, SyntaxError> {
        let Outline { entities, has_mangled_names } = outline;
        let (owned, names, nodes) = Default::default();
        let mut symbols = Self { text, entities, owned, names, nodes, has_mangled_names };
        // The owner of a list may follow from nodes that are defined after it.
        let (lists, others): (Vec<_>, Vec<_>) =
            (0..symbols.entities.len()).partition(|&index| symbols.follows_its_symbols(&symbols.entities[index]));
        others.into_iter().chain(lists).try_for_each(|index| symbols.add(index))?;
        symbols.check_triples()?;
        Ok(symbols)
    }

    /// The devices, without the host.
    pub fn devices(&self) -> impl Iterator<Item = DeviceId> {
        self.owned.keys().copied().filter(|&device| device != DeviceId::HOST)
    }

    pub fn find(&self, device: DeviceId, name: &Name<'t>) -> Option<EntityIndex> {
        match self.node_number(name) {
            Some(number) => *self.nodes[device.number() as usize].get(number)?,
            None => self.names.get(&(device, name.clone())).copied(),
        }
    }

    /// Returns the entity that had the name before.
    fn insert(&mut self, device: DeviceId, name: &Name<'t>, index: EntityIndex) -> Option<EntityIndex> {
        let Some(number) = self.node_number(name) else { return self.names.insert((device, name.clone()), index) };
        let nodes = &mut self.nodes[device.number() as usize];
        nodes.resize(nodes.len().max(number + 1), None);
        nodes[number].replace(index)
    }

    fn node_number(&self, name: &Name<'t>) -> Option<usize> {
        let digits = (name.sigil == b'!' && name.is_number).then_some(&name.text)?;
        let append = |number: usize, digit: &u8| {
            Some(number * 10 + usize::from(digit - b'0')).filter(|&number| number < self.entities.len())
        };
        digits.iter().try_fold(0, append)
    }

    /// The tokens of an entity.
    pub fn tokens(&self, entity: &Entity<'t>) -> impl Iterator<Item = Token<'t>> + Clone + use<'t> {
        tokens(self.text, entity.range.clone())
    }

    fn add(&mut self, index: EntityIndex) -> Result<(), SyntaxError> {
        let entity = &self.entities[index];
        let mut owner = entity.marker.as_ref().map_or(DeviceId::HOST, |marker| marker.device);
        if self.follows_its_symbols(entity) {
            owner = self.first_device_named_by(entity, true).unwrap_or(owner);
        }
        if let Some(token) = entity.name.filter(|&token| !is_named_metadata(token)) {
            let mut name = token.name();
            if let Some(device) = name.take_device() {
                let device = device.map_err(|message| fault(token.start, message))?;
                if device == owner || (self.has_mangled_names && entity.marker.is_none()) {
                    owner = device;
                } else if self.is_declaration(entity) {
                    name = token.name();
                } else if entity.marker.is_none() {
                    owner = device;
                } else {
                    return Err(fault(token.start, format!("the name says device {device}, and the marker {owner}")));
                }
            }
            if self.insert(owner, &name, index).is_some() {
                return Err(fault(token.start, format!("{name} is defined twice on device {owner}")));
            }
        }
        self.owned.entry(owner).or_default().push(index);
        Ok(())
    }

    fn is_declaration(&self, entity: &Entity<'t>) -> bool {
        let is_external = |token: Token<'_>| matches!(token.text, b"external" | b"extern_weak");
        entity.kind == EntityKind::Declaration
            || (entity.kind == EntityKind::Named && self.tokens(entity).any(is_external))
    }

    /// With mangled names, `@llvm.used` and `!nvvm.annotations` say whose they are only by what they list.
    fn follows_its_symbols(&self, entity: &Entity<'t>) -> bool {
        let is_list = |name: Token<'_>| name.text.starts_with(b"@llvm.") || name.text.starts_with(b"!nvvm.");
        self.has_mangled_names
            && entity.kind == EntityKind::Named
            && entity.marker.is_none()
            && entity.name.is_some_and(is_list)
    }

    fn first_device_named_by(&self, entity: &Entity<'t>, look_into_nodes: bool) -> Option<DeviceId> {
        self.tokens(entity).find_map(|token| match token.kind {
            Kind::Global => token.name().take_device()?.ok(),
            Kind::Name if look_into_nodes => {
                self.first_device_named_by(&self.entities[self.find(DeviceId::HOST, &token.name())?], false)
            }
            _ => None,
        })
    }

    fn check_triples(&self) -> Result<(), SyntaxError> {
        for (&device, indices) in &self.owned {
            let entities = || indices.iter().map(|&index| &self.entities[index]);
            for (kind, word) in [(EntityKind::Triple, "triple"), (EntityKind::DataLayout, "data layout")] {
                if let Some(second) = entities().filter(|entity| entity.kind == kind).nth(1) {
                    return Err(fault(second.range.start, format!("device {device} already has a {word}")));
                }
            }
            let triple = entities().find(|entity| entity.kind == EntityKind::Triple);
            let value = triple.and_then(|triple| self.tokens(triple).find(|token| token.kind == Kind::String));
            // LLVM prints a triple with no escapes, so it could not be read back.
            if let Some(value) =
                value.filter(|value| value.text.iter().any(|byte| byte.is_ascii_control() || *byte == b'\\'))
            {
                return Err(fault(value.start, "a triple cannot hold line ends or escapes"));
            }
            let has_triple = value.is_some_and(|value| value.text != b"\"\"");
            if let Some(first) = entities().next().filter(|_| device != DeviceId::HOST && !has_triple) {
                let offset = first.marker.as_ref().map_or(first.range.start, |marker| marker.range.start);
                let keyword = if self.has_mangled_names { "target" } else { "device" };
                return Err(fault(
                    offset,
                    format!("device {device} has no triple: add `{keyword} {device} triple = \"...\"`"),
                ));
            }
        }
        Ok(())
    }
}

fn is_named_metadata(token: Token<'_>) -> bool {
    token.text.starts_with(b"!") && !token.name().is_number
}

//! Writes out one device's share of a text as ordinary IR, remembering where each byte came from.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::fault;
use super::outline::{Entity, EntityKind};
use super::symbols::{EntityIndex, Symbols};
use super::token::{Kind, Name, Token};
use crate::llvm::{self, Module, SyntaxError};
use crate::module::DeviceId;

/// Ordinary IR text for one device.
#[derive(Default)]
pub struct PartText {
    text: Vec<u8>,
    /// Where each stretch starts, in this text and in the user's.
    origins: Vec<(usize, usize)>,
    /// The host's entities that this part uses and so has a copy of.
    pub borrowed: FxHashSet<EntityIndex>,
}

impl PartText {
    pub fn of_device(symbols: &Symbols<'_>, device: DeviceId) -> Result<Self, SyntaxError> {
        Writer::new(symbols, device, &FxHashSet::default()).finish()
    }

    /// What the host has `lent` to devices is left out, unless the host uses it too.
    pub fn of_host(symbols: &Symbols<'_>, lent: &FxHashSet<EntityIndex>) -> Result<Self, SyntaxError> {
        Writer::new(symbols, DeviceId::HOST, lent).finish()
    }

    /// Errors are located in the user's text.
    pub fn parse(self, file: &str) -> Result<Module, SyntaxError> {
        llvm::blaming(file, || Module::parse(self.text)).map_err(|error| {
            let stretch = self.origins[..self.origins.partition_point(|&(start, _)| start <= error.offset)].last();
            SyntaxError { offset: stretch.map_or(0, |&(start, origin)| origin + error.offset - start), ..error }
        })
    }

    fn push(&mut self, bytes: &[u8], origin: usize) {
        let continues = |&(start, from): &(usize, usize)| from + (self.text.len() - start) == origin;
        if !bytes.is_empty() && !self.origins.last().is_some_and(continues) {
            self.origins.push((self.text.len(), origin));
        }
        self.text.extend_from_slice(bytes);
    }
}

struct Writer<'s, 't> {
    symbols: &'s Symbols<'t>,
    device: DeviceId,
    lent: &'s FxHashSet<EntityIndex>,
    /// The entities to write. It grows as they borrow others.
    queue: Vec<EntityIndex>,
    /// The names of other devices' symbols that are used with no declaration, and the entities that they stand for.
    undeclared: BTreeMap<String, EntityIndex>,
    part: PartText,
}

impl<'s, 't> Writer<'s, 't> {
    fn new(symbols: &'s Symbols<'t>, device: DeviceId, lent: &'s FxHashSet<EntityIndex>) -> Self {
        let queue = symbols.owned[&device].iter().copied().filter(|index| !lent.contains(index)).collect();
        Self { symbols, device, lent, queue, undeclared: BTreeMap::new(), part: PartText::default() }
    }

    fn finish(mut self) -> Result<PartText, SyntaxError> {
        self.write_queue()?;
        // Borrowed entities have joined the end of the queue, but a type must come before its uses.
        if !self.part.borrowed.is_empty() {
            self.part.text.clear();
            self.part.origins.clear();
            self.write_queue()?;
        }
        self.declare_foreign_symbols();
        self.list_borrowed_compile_units();
        Ok(self.part)
    }

    fn write_queue(&mut self) -> Result<(), SyntaxError> {
        // LLVM wants these before anything else.
        let is_header = |kind| matches!(kind, EntityKind::Triple | EntityKind::DataLayout | EntityKind::SourceName);
        self.queue.sort_by_key(|&index| (!is_header(self.symbols.entities[index].kind), index));
        let mut written = 0;
        while let Some(&index) = self.queue.get(written) {
            self.write_entity(&self.symbols.entities[index])?;
            written += 1;
        }
        Ok(())
    }

    fn write_entity(&mut self, entity: &Entity<'t>) -> Result<(), SyntaxError> {
        let mut edits: Vec<(Range<usize>, String)> = Vec::new();
        let mut tokens = self.symbols.tokens(entity).peekable();
        while let Some(token) = tokens.next() {
            match token.kind {
                Kind::Global | Kind::Name | Kind::AttributeGroup => {
                    edits.extend(self.resolve(token)?.map(|name| (token.start..token.end(), name.to_string())));
                }
                Kind::Word if token.text == b"comdat" && tokens.peek().is_none_or(|next| next.text != b"(") => {
                    entity.name.inspect(|name| self.borrow(&Name { sigil: b'$', ..name.name() }));
                }
                Kind::Word => {
                    if let Some(marker) = entity.marker.as_ref().filter(|marker| marker.range.start == token.start) {
                        let is_target = matches!(entity.kind, EntityKind::Triple | EntityKind::DataLayout);
                        edits.push((marker.range.clone(), if is_target { "target" } else { "" }.to_owned()));
                    }
                }
                _ => {}
            }
        }

        let mut copied = entity.range.start;
        for (range, replacement) in edits {
            self.part.push(&self.symbols.text[copied..range.start], copied);
            self.part.push(replacement.as_bytes(), range.start);
            copied = range.end;
        }
        self.part.push(&self.symbols.text[copied..entity.range.end], copied);
        if !self.part.text.ends_with(b"\n") {
            self.part.text.push(b'\n');
        }
        Ok(())
    }

    /// Makes sure that this part has what a name refers to. Returns the name to write, if it is another.
    fn resolve(&mut self, token: Token<'t>) -> Result<Option<Name<'t>>, SyntaxError> {
        let mut name = token.name();
        let named_device = name.take_device().transpose().map_err(|message| fault(token.start, message))?;
        let owner = match named_device {
            Some(device) if device == self.device => return Ok(Some(name)),
            Some(device) if token.kind == Kind::Global => device,
            _ if token.kind != Kind::Global || name.is_reserved() => {
                self.borrow(&name);
                return Ok(None);
            }
            _ if self.symbols.find(self.device, &name).is_some() => return Ok(None),
            _ => match self.only_other_owner(&name).map_err(|message| fault(token.start, message))? {
                Some(device) => device,
                None => return Ok(None),
            },
        };
        let foreign_name = name.on_device(owner);
        if self.symbols.find(self.device, &foreign_name).is_none() {
            let target = self.symbols.find(owner, &name);
            let target = target.ok_or_else(|| fault(token.start, format!("device {owner} has no symbol {name}")))?;
            self.undeclared.insert(foreign_name.to_string(), target);
        }
        Ok(Some(foreign_name))
    }

    fn only_other_owner(&self, name: &Name<'t>) -> Result<Option<DeviceId>, String> {
        let has_name = |&device: &DeviceId| self.symbols.find(device, name).is_some();
        let owners: Vec<_> = self.symbols.owned.keys().copied().filter(has_name).collect();
        match owners[..] {
            [] => Ok(None),
            [owner, ..] if name.is_number => {
                Err(format!("{name} is on device {owner}, and needs a name to be used here"))
            }
            [owner] => Ok(Some(owner)),
            _ => {
                let candidates: Vec<_> = owners.iter().map(|&owner| name.on_device(owner).to_string()).collect();
                Err(format!("{name} is ambiguous on device {}: write {}", self.device, candidates.join(" or ")))
            }
        }
    }

    /// Takes a copy of the host's type, comdat, attribute group, node or intrinsic, if this part has none.
    fn borrow(&mut self, name: &Name<'t>) {
        let is_host = self.device == DeviceId::HOST;
        if if is_host { self.lent.is_empty() } else { self.symbols.find(self.device, name).is_some() } {
            return;
        }
        let is_missing = |index: &EntityIndex| !is_host || self.lent.contains(index);
        let index = self.symbols.find(DeviceId::HOST, name).filter(is_missing);
        self.queue.extend(index.filter(|&index| self.part.borrowed.insert(index)));
    }

    /// Pointers are opaque, so only the address space has to match the real symbol's.
    fn declare_foreign_symbols(&mut self) {
        for (name, &index) in &self.undeclared {
            let target = &self.symbols.entities[index];
            let space = address_space(target, self.symbols.tokens(target));
            let declaration = match target.kind {
                EntityKind::Named => format!("{name} = external addrspace({space}) global i8\n"),
                _ => format!("declare void {name}() addrspace({space})\n"),
            };
            self.part.push(declaration.as_bytes(), target.range.start);
        }
    }

    /// LLVM wants each compile unit listed in `!llvm.dbg.cu`, and named metadata is not shared.
    fn list_borrowed_compile_units(&mut self) {
        let entities = || self.queue.iter().map(|&index| (index, &self.symbols.entities[index]));
        if entities().any(|(_, entity)| entity.name.is_some_and(|name| name.text == b"!llvm.dbg.cu")) {
            return;
        }
        let borrowed: Vec<_> = entities().filter(|(index, _)| self.part.borrowed.contains(index)).collect();
        for (_, entity) in borrowed {
            let is_unit = self.symbols.tokens(entity).any(|token| token.text == b"!DICompileUnit");
            if let Some(node) = entity.name.filter(|_| is_unit) {
                self.part.push(format!("!llvm.dbg.cu = !{{{}}}\n", node.name()).as_bytes(), node.start);
            }
        }
    }
}

/// The address space that a symbol is in, as written.
fn address_space<'t>(symbol: &Entity<'t>, tokens: impl Iterator<Item = Token<'t>>) -> String {
    // What comes before a function's name is its result, and what follows `global` is a variable's contents.
    let after_name = tokens.skip_while(|token| symbol.name.is_some_and(|name| token.start <= name.start));
    let mut header =
        after_name.take_while(|token| !matches!(token.text, b"global" | b"constant" | b"prefix" | b"personality"));
    let (mut depth, mut space) = (0usize, &b"0"[..]);
    while let Some(token) = header.next() {
        match token.kind {
            Kind::Open => depth += 1,
            Kind::Close => depth = depth.saturating_sub(1),
            _ if depth == 0 && token.text == b"addrspace" => {
                space = header.nth(1).map_or(space, |number| number.text);
                header.next();
            }
            _ => {}
        }
    }
    String::from_utf8_lossy(space).into_owned()
}

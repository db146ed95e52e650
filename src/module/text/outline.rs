//! Cuts a text into its top-level entities, and finds their device markers.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::fault;
use super::token::{Kind, Token, parse_device, tokens};
use crate::llvm::SyntaxError;
use crate::module::DeviceId;

/// How deeply brackets, or named types, may nest. LLVM's parser recurses on each.
const NESTING_LIMIT: usize = 1000;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum EntityKind {
    Triple,
    DataLayout,
    SourceName,
    Declaration,
    Definition,
    /// Whatever starts with `NAME =`, and attribute groups.
    Named,
    /// Module assembly, use-list orders, and whatever LLVM will refuse.
    Other,
}

/// `device N` or `target N`.
#[derive(Clone, Debug)]
pub struct Marker {
    pub device: DeviceId,
    pub range: Range<usize>,
}

/// A definition or directive, with everything up to the next one.
#[derive(Clone, Debug)]
pub struct Entity<'t> {
    pub kind: EntityKind,
    pub range: Range<usize>,
    pub name: Option<Token<'t>>,
    pub marker: Option<Marker>,
}

pub struct Outline<'t> {
    /// They cover the whole text.
    pub entities: Vec<Entity<'t>>,
    /// Whether the text says `target N`, so that names carry their owner.
    pub has_mangled_names: bool,
}

impl<'t> Outline<'t> {
    pub fn scan(text: &'t [u8]) -> Result<Self, SyntaxError> {
        let mut outline = Self { entities: Vec::new(), has_mangled_names: false };
        outline.begin(EntityKind::Other, 0, None, None);
        let (mut rest, mut depth) = (tokens(text, 0..text.len()), 0usize);
        while let Some(token) = rest.next() {
            match token.kind {
                Kind::Open if depth == NESTING_LIMIT => {
                    return Err(fault(token.start, format!("brackets nest more than {NESTING_LIMIT} deep")));
                }
                Kind::Open => depth += 1,
                Kind::Close => depth = depth.saturating_sub(1),
                // Starting afresh at each function keeps one missing bracket from hiding the rest of the file.
                _ if depth == 0 || matches!(token.text, b"define" | b"declare") => {
                    depth = 0;
                    outline.top_level(token, &mut rest)?;
                }
                _ => {}
            }
        }
        outline.current().range.end = text.len();
        outline.check_type_nesting(text)?;
        Ok(outline)
    }

    /// LLVM walks all the types inside each new one, so a long chain of them would take quadratic time.
    fn check_type_nesting(&self, text: &'t [u8]) -> Result<(), SyntaxError> {
        let mut depths = FxHashMap::default();
        for entity in &self.entities {
            let Some(name) = entity.name.filter(|name| name.text.starts_with(b"%")) else { continue };
            let device = entity.marker.as_ref().map(|marker| marker.device);
            let members = tokens(text, name.end()..entity.range.end);
            let depth = 1 + members.filter_map(|member| depths.get(&(device, member.text))).max().unwrap_or(&0);
            if depth > NESTING_LIMIT {
                return Err(fault(name.start, format!("types nest more than {NESTING_LIMIT} deep")));
            }
            depths.insert((device, name.text), depth);
        }
        Ok(())
    }

    pub fn is_heterogeneous(&self) -> bool {
        self.entities.iter().any(|entity| entity.marker.is_some())
    }

    fn top_level(
        &mut self,
        token: Token<'t>,
        rest: &mut (impl Iterator<Item = Token<'t>> + Clone),
    ) -> Result<(), SyntaxError> {
        let current = self.current();
        if matches!(current.kind, EntityKind::Declaration | EntityKind::Definition) && current.name.is_none() {
            if token.kind == Kind::Global {
                current.name = Some(token);
                return Ok(());
            } else if token.text == b"device" && current.marker.is_none() {
                current.marker = Some(read_marker(token, rest)?);
                return Ok(());
            }
        }

        let is_numbered_target = token.text == b"target" && rest.clone().next().is_some_and(Token::is_number);
        self.has_mangled_names |= is_numbered_target;
        if token.text == b"device" || is_numbered_target {
            let marker = read_marker(token, rest)?;
            let head = rest.next().and_then(|head| match head.text {
                b"triple" => Some((EntityKind::Triple, None)),
                b"datalayout" => Some((EntityKind::DataLayout, None)),
                b"target" => None,
                _ => read_head(head, rest),
            });
            let (kind, name) = head.ok_or_else(|| fault(token.start, MISPLACED_MARKER))?;
            self.begin(kind, token.start, name, Some(marker));
        } else if let Some((kind, name)) = read_head(token, rest) {
            let keyword = rest.clone().next().filter(|next| token.kind == Kind::Global && next.text == b"device");
            let marker = keyword.and_then(|_| rest.next()).map(|keyword| read_marker(keyword, rest)).transpose()?;
            self.begin(kind, token.start, name, marker);
        }
        Ok(())
    }

    fn begin(&mut self, kind: EntityKind, start: usize, name: Option<Token<'t>>, marker: Option<Marker>) {
        if let Some(previous) = self.entities.last_mut() {
            previous.range.end = start;
        }
        self.entities.push(Entity { kind, range: start..start, name, marker });
    }

    fn current(&mut self) -> &mut Entity<'t> {
        self.entities.last_mut().expect("an outline starts with one entity")
    }
}

const MISPLACED_MARKER: &str = "a device marker goes before the linkage of a symbol, or at the start of a directive";

/// Recognises the start of an entity, and takes the `=` after its name.
fn read_head<'t>(
    first: Token<'t>,
    rest: &mut (impl Iterator<Item = Token<'t>> + Clone),
) -> Option<(EntityKind, Option<Token<'t>>)> {
    let second = || rest.clone().next();
    Some(match first.text {
        b"define" => (EntityKind::Definition, None),
        b"declare" => (EntityKind::Declaration, None),
        b"source_filename" => (EntityKind::SourceName, None),
        b"module" | b"uselistorder" | b"uselistorder_bb" => (EntityKind::Other, None),
        b"target" if second()?.text == b"triple" => (EntityKind::Triple, None),
        b"target" if second()?.text == b"datalayout" => (EntityKind::DataLayout, None),
        b"attributes" => (EntityKind::Named, second().filter(|name| name.kind == Kind::AttributeGroup)),
        _ if matches!(first.kind, Kind::Global | Kind::Name) && second()?.kind == Kind::Equals => {
            rest.next();
            (EntityKind::Named, Some(first))
        }
        _ => return None,
    })
}

fn read_marker<'t>(keyword: Token<'t>, rest: &mut impl Iterator<Item = Token<'t>>) -> Result<Marker, SyntaxError> {
    let number = rest.next().filter(|number| number.is_number());
    let number = number.ok_or_else(|| fault(keyword.start, "expected a number after 'device'"))?;
    let lowest = if keyword.text == b"target" { DeviceId::HOST } else { DeviceId::FIRST };
    let device = parse_device(number.text, lowest).map_err(|message| fault(number.start, message))?;
    Ok(Marker { device, range: keyword.start..number.end() })
}

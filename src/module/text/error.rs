//! An error in IR text, shown with its source line.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::outline::Outline;
use super::symbols::Symbols;
use super::token::Kind;
use super::{fault, without_byte_order_mark};
use crate::llvm::SyntaxError;
use crate::module::{DeviceId, is_bitcode};

/// What is wrong with a text, and where.
#[derive(Debug, thiserror::Error)]
pub struct TextError {
    /// The name of the file.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The cause.
    pub message: String,
    /// The text of the line.
    pub source_line: String,
}

impl TextError {
    pub(super) fn new(file: &str, text: &[u8], error: SyntaxError) -> Self {
        let (before, after) = text.split_at(error.offset.min(text.trim_ascii_end().len()));
        let is_line_end = |byte: &u8| *byte == b'\n';
        let start_of_line = String::from_utf8_lossy(before.rsplit(is_line_end).next().unwrap_or_default());
        let rest_of_line = String::from_utf8_lossy(after.split(is_line_end).next().unwrap_or_default());
        Self {
            file: file.to_owned(),
            line: before.split(is_line_end).count(),
            column: start_of_line.chars().count() + 1,
            message: error.message,
            source_line: format!("{start_of_line}{}", rest_of_line.trim_end()),
        }
    }

    /// An error at the definition of one node of a device's named metadata, if `bytes` is a text that has it.
    pub fn at_listed_node(
        file: &str,
        bytes: &[u8],
        device: DeviceId,
        list: &str,
        index: usize,
        message: String,
    ) -> Option<Self> {
        let text = Some(without_byte_order_mark(bytes)).filter(|_| !is_bitcode(bytes))?;
        let symbols = Symbols::collect(&text, Outline::scan(&text).ok()?).ok()?;
        let entities = symbols.owned.get(&device)?.iter().map(|&entity| &symbols.entities[entity]);
        let lists = entities
            .filter(|entity| entity.name.is_some_and(|name| name.text.strip_prefix(b"!") == Some(list.as_bytes())));
        let mut nodes = lists.flat_map(|list| symbols.tokens(list).filter(|token| token.kind == Kind::Name).skip(1));
        let node = nodes.nth(index)?.name();
        let definition = symbols.find(device, &node).or_else(|| symbols.find(DeviceId::HOST, &node))?;
        Some(Self::new(file, &text, fault(symbols.entities[definition].name?.start, message)))
    }
}

impl fmt::Display for TextError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, line, column, message, source_line } = self;
        let start = source_line.chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
        let snippet =
            Snippet::source(source_line).line_start(*line).annotation(AnnotationKind::Primary.span(start..start));
        let picture = Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]);
        write!(out, "{file}:{line}:{column}: {message}\n{picture}")
    }
}

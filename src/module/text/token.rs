//! Just enough of LLVM's tokens to find top-level entities and the names that they use.

use std::borrow::Cow;
use std::fmt::{self, Write};
use std::ops::Range;

use logos::Logos;

use crate::module::{DeviceId, foreign};

#[derive(Logos, Clone, Copy, PartialEq, Eq, Debug)]
#[logos(utf8 = false)]
#[logos(skip br"[ \t\r\n\x00]+")]
#[logos(skip(br";[^\r\n]*", allow_greedy = true))]
#[logos(skip br"/\*([^*]|\*+[^*/])*\*+/")]
pub enum Kind {
    #[regex(br#"@([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    Global,
    /// The name of a type, a comdat, metadata, a summary entry or a local value.
    #[regex(br#"[%$]([-a-zA-Z$._0-9]+|"[^"]*")"#)]
    #[regex(br"[!^][-a-zA-Z$._0-9\\]+")]
    Name,
    #[regex(b"#[0-9]+")]
    AttributeGroup,
    #[regex(br#""[^"]*""#)]
    String,
    /// A keyword, a number, or a label with its colon.
    #[regex(b"[-a-zA-Z._0-9][-a-zA-Z$._0-9]*:?")]
    Word,
    #[token(b"=")]
    Equals,
    #[regex(br"[(\[{<]")]
    Open,
    #[regex(br"[)\]}>]")]
    Close,
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'t> {
    pub kind: Kind,
    pub text: &'t [u8],
    pub start: usize,
}

/// The tokens of one stretch of a text, at their offsets in the whole.
pub fn tokens(text: &[u8], range: Range<usize>) -> impl Iterator<Item = Token<'_>> + Clone {
    let mut lexer = Kind::lexer(&text[..range.end]);
    lexer.bump(range.start);
    std::iter::from_fn(move || {
        let kind = lexer.next()?.unwrap_or(Kind::Other);
        Some(Token { kind, text: lexer.slice(), start: lexer.span().start })
    })
}

impl<'t> Token<'t> {
    pub fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// Whether this is a whole number, perhaps a negative one.
    pub fn is_number(self) -> bool {
        is_digits(self.text.strip_prefix(b"-").unwrap_or(self.text))
    }

    /// The name that this token spells, if it starts with a sigil.
    pub fn name(self) -> Name<'t> {
        let (sigil, spelling) = (self.text[0], &self.text[1..]);
        match spelling {
            [b'"', quoted @ .., b'"'] => Name { sigil, text: unescape(quoted), is_number: false },
            _ => Name { sigil, text: spelling.into(), is_number: is_digits(spelling) },
        }
    }
}

fn is_digits(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

/// A name, the same however it was quoted.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Name<'t> {
    pub sigil: u8,
    pub text: Cow<'t, [u8]>,
    /// `@0` is a number, and `@"0"` is not.
    pub is_number: bool,
}

impl Name<'_> {
    /// Removes `[target][N]` from the name of a global or a comdat, and returns the device.
    pub fn take_device(&mut self) -> Option<Result<DeviceId, String>> {
        let (number, rest) = foreign::split_name(&self.text).filter(|_| matches!(self.sigil, b'@' | b'$'))?;
        let device = parse_device(number, DeviceId::HOST);
        self.text = rest.to_vec().into();
        Some(device)
    }

    /// The name by which other devices know this symbol of `device`.
    pub fn on_device(&self, device: DeviceId) -> Self {
        let text = [foreign::name(device, "").as_bytes(), &self.text].concat();
        Self { sigil: self.sigil, text: text.into(), is_number: false }
    }

    /// Whether LLVM gives this name a meaning, so that it is the same on every device.
    pub fn is_reserved(&self) -> bool {
        self.text.starts_with(b"llvm.") || self.text.starts_with(b"nvvm.")
    }
}

impl fmt::Display for Name<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-$._".contains(byte);
        let is_identifier =
            self.text.iter().all(is_plain) && self.text.first().is_some_and(|first| !first.is_ascii_digit());
        let quote = if self.is_number || is_identifier { "" } else { "\"" };
        write!(out, "{}{quote}", char::from(self.sigil))?;
        for &byte in self.text.iter() {
            match byte {
                b' '..=b'~' if !b"\"\\".contains(&byte) => out.write_char(byte.into())?,
                _ => write!(out, "\\{byte:02X}")?,
            }
        }
        out.write_str(quote)
    }
}

/// Reads a device number, which may not be below `lowest`.
pub fn parse_device(number: &[u8], lowest: DeviceId) -> Result<DeviceId, String> {
    let number = String::from_utf8_lossy(number);
    match number.parse().ok().and_then(DeviceId::new) {
        Some(device) if device >= lowest => Ok(device),
        Some(_) => Err("device 0 is the host, which takes no marker".to_owned()),
        None => Err(format!("there is no device {number}: the numbers run from {lowest} to {}", DeviceId::LAST)),
    }
}

fn unescape(mut quoted: &[u8]) -> Cow<'_, [u8]> {
    if !quoted.contains(&b'\\') {
        return quoted.into();
    }
    let digit = |byte: &u8| char::from(*byte).to_digit(16).map(|digit| digit as u8);
    let mut text = Vec::new();
    while let Some(&first) = quoted.first() {
        let escape = match quoted {
            [b'\\', b'\\', ..] => Some((b'\\', 2)),
            [b'\\', high, low, ..] => digit(high).zip(digit(low)).map(|(high, low)| (high << 4 | low, 3)),
            _ => None,
        };
        let (byte, length) = escape.unwrap_or((first, 1));
        text.push(byte);
        quoted = &quoted[length..];
    }
    text.into()
}

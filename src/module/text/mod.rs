//! Heterogeneous IR as text.
//!
//! LLVM does all the parsing and printing. To read, [`outline`] cuts the text into top-level entities and gives each
//! to a device, and [`part`] writes out ordinary IR for each device. To write, [`print`] marks LLVM's own lines.

mod error;
mod outline;
mod part;
mod print;
mod symbols;
mod token;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};

pub use error::TextError;
use outline::Outline;
use part::PartText;
use symbols::Symbols;

use super::{DeviceId, HeterogeneousModule};
use crate::llvm::{self, Module, SyntaxError};

/// Parses ordinary or heterogeneous IR, without verifying it.
pub(super) fn parse(file: &str, bytes: &[u8]) -> Result<HeterogeneousModule, TextError> {
    let text = without_byte_order_mark(bytes);
    parse_parts(file, &text).map_err(|error| TextError::new(file, &text, error))
}

/// Whether these bytes could be text at all.
pub(super) fn is_text(bytes: &[u8]) -> bool {
    Encoding::for_bom(bytes).is_some() || !bytes.iter().take(1024).any(|&byte| byte == 0)
}

fn without_byte_order_mark(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        None => bytes.into(),
        Some((encoding, length)) if encoding == UTF_8 => bytes[length..].into(),
        Some((encoding, _)) => encoding.decode(bytes).0.into_owned().into_bytes().into(),
    }
}

fn parse_parts(file: &str, text: &[u8]) -> Result<HeterogeneousModule, SyntaxError> {
    let outline = Outline::scan(text)?;
    if !outline.is_heterogeneous() {
        return Ok(HeterogeneousModule::new(Module::parse(text.to_vec())?));
    }
    let symbols = Symbols::collect(text, outline)?;
    let devices = llvm::in_parallel(symbols.devices(), |device| Ok((device, PartText::of_device(&symbols, device)?)));
    let devices: Vec<_> = devices.into_iter().collect::<Result<_, SyntaxError>>()?;
    let lent = devices.iter().flat_map(|(_, part)| part.borrowed.iter().copied()).collect();

    let parse_part = |(device, part): (DeviceId, Option<PartText>)| {
        let mut module = part.map_or_else(|| PartText::of_host(&symbols, &lent), Ok)?.parse(file)?;
        module.mark_debug_information_as_current();
        Ok((device, module))
    };
    let parts = [(DeviceId::HOST, None)].into_iter().chain(devices.into_iter().map(|(id, part)| (id, Some(part))));
    llvm::in_parallel(parts, parse_part).into_iter().collect()
}

fn fault(offset: usize, message: impl Into<String>) -> SyntaxError {
    SyntaxError { offset, message: message.into() }
}

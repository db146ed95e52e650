//! Reads a module in either form, telling them apart by content.

use super::{Error, HeterogeneousModule, bitcode, is_bitcode, text};
use crate::llvm;

/// Whether these bytes are bitcode, or could be IR text.
pub fn is_ir(bytes: &[u8]) -> bool {
    is_bitcode(bytes) || text::is_text(bytes)
}

impl HeterogeneousModule {
    /// Reads text or bitcode, ordinary or heterogeneous, and runs LLVM's verifier on each part.
    ///
    /// `file` is the name that errors give. The rules across devices are left to [`Self::verify_boundary`].
    /// LLVM's reader can crash on corrupt bitcode: see [`llvm::exit_on_crash`].
    pub fn read(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        let mut module = Self::read_unverified(file, bytes).map_err(|error| error.in_file(file))?;
        for (_, part) in module.parts_mut() {
            bitcode::remove_flags(part);
            part.drop_outdated_debug_information();
        }
        if module.devices.is_empty() {
            module.host.set_file_name(file);
        }
        module.verify().map_err(|error| error.in_file(file))?;
        Ok(module)
    }

    fn read_unverified(file: &str, bytes: &[u8]) -> Result<Self, Error> {
        match bytes {
            [] => Err(Error::Empty),
            _ if is_bitcode(bytes) => bitcode::read(file, bytes),
            _ if text::is_text(bytes) => Ok(llvm::blaming(file, || text::parse(file, bytes))?),
            _ => Err(Error::NotIr),
        }
    }
}

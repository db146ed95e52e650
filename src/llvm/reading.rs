//! Reading IR that a user gave us: errors with positions, and a quick look at bitcode.

use std::ffi::CStr;
use std::ptr;
use std::sync::Once;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{debuginfo, ir_reader, support};

use super::{Error, Module, take_message, view};

unsafe extern "C" {
    fn hetlinkReadOutline(context: LLVMContextRef, bytes: *const u8, size: usize) -> LLVMModuleRef;
}

/// Why and where LLVM's parser refused a text.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    /// The number of bytes before the fault.
    pub offset: usize,
    /// What is wrong.
    pub message: String,
}

impl SyntaxError {
    /// Decodes `NAME:LINE:COLUMN: error: MESSAGE`.
    fn new(text: &[u8], printed: &str) -> Self {
        let first_line = printed.lines().next().unwrap_or_default();
        let (position, message) = first_line.split_once("error: ").unwrap_or(("", first_line));
        let mut numbers = position.split(':').filter_map(|number| number.parse::<usize>().ok()?.checked_sub(1));
        let lines_before = text.split_inclusive(|&byte| byte == b'\n').take(numbers.next().unwrap_or(0));
        let offset = lines_before.map(<[u8]>::len).sum::<usize>() + numbers.next().unwrap_or(0);
        Self { offset: offset.min(text.len()), message: message.to_owned() }
    }
}

impl Module {
    /// A module with nothing in it.
    pub fn empty() -> Self {
        let mut module = Self::without_ir();
        module.raw = unsafe { LLVMModuleCreateWithNameInContext(c"".as_ptr(), module.context) };
        module
    }

    /// Parses IR text, which need not be UTF-8.
    pub fn parse(mut text: Vec<u8>) -> Result<Self, SyntaxError> {
        // LLVM gives positions only in a buffer that has a name, and then names the module after it.
        const NAME: &CStr = c"<text>";
        let mut module = Self::without_ir();
        let (length, mut message) = (text.len(), ptr::null_mut());
        text.push(0);
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(text.as_ptr().cast(), length, NAME.as_ptr(), 1);
            let failed = ir_reader::LLVMParseIRInContext2(module.context, buffer, &mut module.raw, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed != 0 {
                return Err(SyntaxError::new(&text[..length], &take_message(message)));
            }
        }
        module.rename(NAME.to_bytes(), "");
        Ok(module)
    }

    /// Shows `look` the symbols, initialisers and named metadata of bitcode, without reading any function's body.
    pub(crate) fn with_outline<T>(bitcode: &[u8], look: impl FnOnce(&Module) -> T) -> Result<T, Error> {
        let mut module = Self::without_ir();
        module.raw = unsafe { hetlinkReadOutline(module.context, bitcode.as_ptr(), bitcode.len()) };
        if module.raw.is_null() { Err(Error(module.errors.take())) } else { Ok(look(&module)) }
    }

    /// Records the file that the module came from, as LLVM's tools do.
    pub fn set_file_name(&mut self, name: &str) {
        self.rename(b"", name);
    }

    /// Sets the identifier, and the source file's name too if that is still the placeholder.
    fn rename(&mut self, placeholder: &[u8], name: &str) {
        let mut length = 0;
        unsafe {
            LLVMSetModuleIdentifier(self.raw, name.as_ptr().cast(), name.len());
            if view(LLVMGetSourceFileName(self.raw, &mut length).cast::<u8>(), length) == placeholder {
                LLVMSetSourceFileName(self.raw, name.as_ptr().cast(), name.len());
            }
        }
    }

    /// Drops debug information that is not marked as being in the current form, as LLVM's tools do.
    pub fn drop_outdated_debug_information(&mut self) {
        unsafe {
            if debuginfo::LLVMGetModuleDebugMetadataVersion(self.raw) != debuginfo::LLVMDebugMetadataVersion() {
                debuginfo::LLVMStripModuleDebugInfo(self.raw);
            }
        }
    }

    /// Marks debug information that has no version as being in the current form.
    pub fn mark_debug_information_as_current(&mut self) {
        const VERSION_FLAG: &str = "Debug Info Version";
        if !self.named_metadata("llvm.dbg.cu").is_empty() && !self.has_flag(VERSION_FLAG) {
            self.set_flag(VERSION_FLAG, unsafe { debuginfo::LLVMDebugMetadataVersion() });
        }
    }
}

/// LLVM's readers run the verifier on any module with debug information, and end the process if it fails.
pub(super) fn stop_readers_from_verifying() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let words = [c"hetlink", c"-disable-auto-upgrade-debug-info"].map(CStr::as_ptr);
        unsafe { support::LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), c"".as_ptr()) }
    });
}

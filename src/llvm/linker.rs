//! Brings the IR of other modules into a module.

use std::ptr;

use llvm_sys::bit_reader::LLVMGetBitcodeModuleInContext2;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::symbols::find_symbol;
use super::{Error, Global, Module};

enum RawLinker {}

unsafe extern "C" {
    fn hetlinkCreateLinker(into: LLVMModuleRef) -> *mut RawLinker;
    fn hetlinkLinkIn(linker: *mut RawLinker, module: LLVMModuleRef) -> bool;
    fn hetlinkDisposeLinker(linker: *mut RawLinker);
    fn hetlinkMoveGlobal(into: LLVMModuleRef, global: LLVMValueRef) -> bool;
}

/// Links many modules into one. Unlike repeated calls of [`Module::link`], this takes linear time.
pub struct Linker<'m> {
    raw: *mut RawLinker,
    into: &'m mut Module,
}

impl<'m> Linker<'m> {
    /// Starts linking into this module.
    pub fn new(into: &'m mut Module) -> Self {
        into.free_erased();
        Self { raw: unsafe { hetlinkCreateLinker(into.raw) }, into }
    }

    /// Links bitcode in by LLVM's rules. The bodies of functions that are not needed are never read.
    pub fn add(&mut self, bitcode: &[u8]) -> Result<(), Error> {
        let mut module = ptr::null_mut();
        // The module takes the buffer, and the linker frees the module before it returns.
        let is_linked = unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0);
            LLVMGetBitcodeModuleInContext2(self.into.context, buffer, &mut module) == 0
                && hetlinkLinkIn(self.raw, module)
        };
        if is_linked { Ok(()) } else { Err(Error(self.into.errors.take())) }
    }
}

impl Drop for Linker<'_> {
    fn drop(&mut self) {
        unsafe { hetlinkDisposeLinker(self.raw) }
    }
}

impl Module {
    /// Refuses an alias or ifunc of a declaration, on which LLVM's linker crashes.
    pub fn check_linkable(&self) -> Result<(), Error> {
        let is_declared = |alias: &Global<'_>| {
            alias.operand(0).without_offsets().as_global().is_some_and(|target| !target.is_definition())
        };
        self.indirect_symbols().find(is_declared).map_or(Ok(()), |alias| {
            Err(Error(format!("{:?} is an alias or ifunc of a symbol that is not on its device", alias.value())))
        })
    }

    /// Copies one symbol of another module in, whatever its linkage, with the symbols that it uses.
    pub fn import(&mut self, from: &Module, name: &str) -> Result<(), Error> {
        from.symbol(name).ok_or_else(|| Error(format!("there is no symbol named {name}")))?;
        from.check_linkable()?;
        self.free_erased();
        let copy = self.read(&from.to_bitcode())?;
        let is_moved = unsafe {
            LLVMSetTarget(copy, LLVMGetTarget(self.raw));
            LLVMSetDataLayout(copy, LLVMGetDataLayoutStr(self.raw));
            LLVMSetModuleInlineAsm2(copy, c"".as_ptr(), 0);
            hetlinkMoveGlobal(self.raw, find_symbol(copy, name))
        };
        if is_moved { Ok(()) } else { Err(Error(self.errors.take())) }
    }
}

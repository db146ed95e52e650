//! Copies some of a module's definitions into a module of their own.

use std::ffi::c_char;

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMUnnamedAddr, LLVMVisibility, bit_writer};

use super::{Global, Linkage, Module, c_string, copy_text, view};

unsafe extern "C" {
    fn hetlinkCopyOut(
        module: LLVMModuleRef,
        definitions: *mut LLVMValueRef,
        count: usize,
        metadata_names: *const *const c_char,
        name_count: usize,
    ) -> LLVMModuleRef;
}

impl Module {
    /// The named metadata that a copy has too.
    pub const COPIED_METADATA: [&str; 4] =
        ["llvm.module.flags", "llvm.errno.tbaa", "nvvmir.version", "opencl.ocl.version"];

    /// The bitcode of a module with these functions and variables, each given once, as `adjust` leaves their copies.
    /// Any other symbol that they name is declared there, or becomes null if this module need not keep it.
    /// The types that they use lose their names, in this module too.
    pub fn copy_out<'m>(&'m self, definitions: &[Global<'m>], adjust: impl FnOnce(&[Global<'_>])) -> Vec<u8> {
        let has_body = |global: &Global<'_>| global.as_function().is_some() || global.as_variable().is_some();
        assert!(definitions.iter().all(|global| global.is_definition() && has_body(global)));
        let mut symbols: Vec<_> = definitions.iter().map(|global| global.raw).collect();
        let names = Self::COPIED_METADATA.map(c_string);
        let names = names.each_ref().map(|name| name.as_ptr());
        unsafe {
            let copy = hetlinkCopyOut(self.raw, symbols.as_mut_ptr(), symbols.len(), names.as_ptr(), names.len());
            adjust(&Vec::from_iter(symbols.into_iter().map(Global::new)));
            let buffer = bit_writer::LLVMWriteBitcodeToMemoryBuffer(copy);
            let bitcode = view(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            LLVMDisposeModule(copy);
            bitcode
        }
    }

    /// The assembly that is outside any function.
    pub fn top_level_assembly(&self) -> String {
        let mut length = 0;
        unsafe { copy_text(LLVMGetModuleInlineAsm(self.raw, &mut length), length) }
    }
}

impl Global<'_> {
    /// Whether no code can tell the symbol from a copy at another address.
    pub fn is_address_unimportant(self) -> bool {
        unsafe { LLVMGetUnnamedAddress(self.raw) == LLVMUnnamedAddr::LLVMGlobalUnnamedAddr }
    }

    /// Lets the other objects of the same link, and nothing else, name the symbol.
    pub fn share_within_link(self) {
        self.set_linkage(Linkage::External);
        unsafe { LLVMSetVisibility(self.raw, LLVMVisibility::LLVMHiddenVisibility) }
    }
}

//! Copies some of a module's definitions into a module of their own.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMUnnamedAddr, LLVMVisibility, bit_writer};

use super::{Global, Linkage, Module, copy_text, view};

unsafe extern "C" {
    fn hetlinkCopyOut(module: LLVMModuleRef, definitions: *const LLVMValueRef, count: usize) -> LLVMModuleRef;
}

impl Module {
    /// The bitcode of a module with these functions and variables, each given once. Any other symbol that they name
    /// is declared there, or becomes null if this module need not keep it.
    pub fn copy_out<'m>(&'m self, definitions: &[Global<'m>]) -> Vec<u8> {
        let has_body = |global: &Global<'_>| global.as_function().is_some() || global.as_variable().is_some();
        assert!(definitions.iter().all(|global| global.is_definition() && has_body(global)));
        let definitions: Vec<_> = definitions.iter().map(|global| global.raw).collect();
        unsafe {
            let copy = hetlinkCopyOut(self.raw, definitions.as_ptr(), definitions.len());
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

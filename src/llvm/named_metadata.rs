//! Named metadata, and the module flags that are kept in it.

use std::ptr;

use llvm_sys::LLVMModuleFlagBehavior::LLVMModuleFlagBehaviorError;
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::native::hetlinkEraseNamedMetadata;
use super::{Metadata, Module, c_string, copy_text, walk};

unsafe extern "C" {
    fn hetlinkClearNamedMetadata(list: LLVMNamedMDNodeRef);
}

impl Module {
    /// The names of all the named metadata.
    pub fn metadata_names(&self) -> Vec<String> {
        let name = |list| {
            let mut length = 0;
            unsafe { copy_text(LLVMGetNamedMetadataName(list, &mut length), length) }
        };
        walk(unsafe { LLVMGetFirstNamedMetadata(self.raw) }, LLVMGetNextNamedMetadata).map(name).collect()
    }

    /// The nodes that are listed under a name such as `omp_offload.info`.
    pub fn named_metadata(&self, name: &str) -> Vec<Metadata<'_>> {
        let name = c_string(name);
        unsafe {
            let mut nodes = vec![ptr::null_mut(); LLVMGetNamedMetadataNumOperands(self.raw, name.as_ptr()) as usize];
            LLVMGetNamedMetadataOperands(self.raw, name.as_ptr(), nodes.as_mut_ptr());
            nodes.into_iter().map(|node| Metadata::new(self.context(), LLVMValueAsMetadata(node))).collect()
        }
    }

    /// Adds a node to those that are listed under a name.
    pub fn add_named_metadata<'m>(&'m self, name: &str, node: Metadata<'m>) {
        let name = c_string(name);
        unsafe { LLVMAddNamedMetadataOperand(self.raw, name.as_ptr(), LLVMMetadataAsValue(self.context, node.raw())) }
    }

    /// Keeps only some of the nodes that are listed under a name. A list that becomes empty is removed.
    pub fn retain_named_metadata<'m>(&'m self, name: &str, mut keep: impl FnMut(Metadata<'m>) -> bool) {
        let (kept, dropped): (Vec<_>, Vec<_>) = self.named_metadata(name).into_iter().partition(|&node| keep(node));
        unsafe {
            let list = LLVMGetNamedMetadata(self.raw, name.as_ptr().cast(), name.len());
            if dropped.is_empty() || list.is_null() {
                return;
            }
            if kept.is_empty() { hetlinkEraseNamedMetadata(list) } else { hetlinkClearNamedMetadata(list) }
        }
        kept.into_iter().for_each(|node| self.add_named_metadata(name, node));
    }

    /// A module flag, if it is a number.
    pub fn flag(&self, name: &str) -> Option<u64> {
        self.named_metadata(FLAGS).into_iter().find_map(|flag| match flag.operands()[..] {
            [_, Some(key), Some(value)] if key.as_text()? == name => value.as_value()?.as_unsigned(),
            _ => None,
        })
    }

    /// Sets a module flag on which modules must agree if they are to be linked.
    pub fn set_flag(&self, name: &str, number: u32) {
        self.retain_flags(|other| other != name);
        let value = Metadata::constant(self.context().i32(number)).raw();
        unsafe { LLVMAddModuleFlag(self.raw, LLVMModuleFlagBehaviorError, name.as_ptr().cast(), name.len(), value) }
    }

    /// Keeps only the module flags whose names `keep` accepts.
    pub fn retain_flags(&self, keep: impl Fn(&str) -> bool) {
        let name = |flag: Metadata<'_>| flag.operands().get(1).copied()??.as_text();
        self.retain_named_metadata(FLAGS, |flag| name(flag).is_none_or(|name| keep(&name)));
    }
}

const FLAGS: &str = "llvm.module.flags";

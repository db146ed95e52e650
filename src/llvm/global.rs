//! Symbols and global variables.

use std::ffi::CStr;

use llvm_sys::core::*;
use llvm_sys::{LLVMLinkage, comdat};

use super::native::*;
use super::value::refine;
use super::{Attributes, Function, Place, Type, Value};

refine! {
    /// A function, variable, alias or ifunc.
    Global: Value
}

refine! {
    /// A global variable.
    Variable: Global
}

/// The linkages that hetlink gives to symbols.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Linkage {
    /// Other objects can name it.
    External,
    /// Other objects can name it, and may hold an equal definition.
    WeakOdr,
    /// Other objects can name it, and any definition of theirs may take its place.
    Weak,
    /// Only this module can name it.
    Internal,
    /// Only this module can name it, and it is left out of the symbol table.
    Private,
}

impl<'m> Global<'m> {
    /// Whether this module has the body or initialiser.
    pub fn is_definition(self) -> bool {
        unsafe { LLVMIsDeclaration(self.raw) == 0 }
    }

    /// The same, unless that is only a copy for the optimiser to use, such as a C `inline` definition.
    pub fn has_own_definition(self) -> bool {
        self.is_definition() && unsafe { LLVMGetLinkage(self.raw) } != LLVMLinkage::LLVMAvailableExternallyLinkage
    }

    /// Whether this module has the body or initialiser, and no different one can take its place.
    /// A naked function has no such body: its IR shows neither what it returns nor that it uses its parameters.
    pub fn is_final(self) -> bool {
        let may_mislead = |function: Function<'_>| function.has(Place::Function, "naked") || !self.has_own_definition();
        self.is_definition()
            && !self.as_function().is_some_and(may_mislead)
            && !unsafe { hetlinkIsInterposable(self.raw) }
    }

    /// Whether only this module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(
            unsafe { LLVMGetLinkage(self.raw) },
            LLVMLinkage::LLVMInternalLinkage | LLVMLinkage::LLVMPrivateLinkage
        )
    }

    /// Sets the linkage, and takes the symbol out of its comdat.
    pub fn set_linkage(self, linkage: Linkage) {
        let raw = match linkage {
            Linkage::External => LLVMLinkage::LLVMExternalLinkage,
            Linkage::WeakOdr => LLVMLinkage::LLVMWeakODRLinkage,
            Linkage::Weak => LLVMLinkage::LLVMWeakAnyLinkage,
            Linkage::Internal => LLVMLinkage::LLVMInternalLinkage,
            Linkage::Private => LLVMLinkage::LLVMPrivateLinkage,
        };
        unsafe { LLVMSetLinkage(self.raw, raw) };
        if self.is_a(LLVMIsAGlobalObject) {
            unsafe { comdat::LLVMSetComdat(self.raw, std::ptr::null_mut()) };
        }
    }

    /// Lets other objects name the symbol, and hold an equal one, with the visibility of another.
    pub fn export_like(self, model: Global<'m>) {
        self.set_linkage(Linkage::WeakOdr);
        unsafe { LLVMSetVisibility(self.raw, LLVMGetVisibility(model.raw)) }
    }

    /// The symbol's address, as a pointer of another address space.
    pub fn cast_to(self, pointer: Type<'m>) -> Value<'m> {
        assert!(pointer.is_pointer());
        Value::new(unsafe { LLVMConstPointerCast(self.raw, pointer.raw) })
    }

    /// The section, or an empty string.
    pub fn section(self) -> String {
        let section = unsafe { LLVMGetSection(self.raw) };
        if section.is_null() {
            String::new()
        } else {
            unsafe { CStr::from_ptr(section) }.to_string_lossy().into_owned()
        }
    }

    /// The type of what the symbol holds. The symbol's own type is a pointer.
    pub fn content_type(self) -> Type<'m> {
        Type::new(unsafe { LLVMGlobalGetValueType(self.raw) })
    }
}

impl<'m> Variable<'m> {
    /// The initialiser, if this is a definition.
    pub fn initialiser(self) -> Option<Value<'m>> {
        Value::nullable(unsafe { LLVMGetInitializer(self.raw) })
    }

    /// Sets the initialiser, which may have a new type.
    pub fn set_initialiser(self, constant: Value<'m>) {
        assert!(constant.is_constant() && constant.ty().context() == self.ty().context());
        unsafe { hetlinkSetInitialiser(self.raw, constant.raw) }
    }

    /// Whether something outside the module, such as a runtime, may set the contents.
    pub fn is_externally_initialised(self) -> bool {
        unsafe { LLVMIsExternallyInitialized(self.raw) != 0 }
    }

    /// Whether each thread has its own.
    pub fn is_thread_local(self) -> bool {
        unsafe { LLVMIsThreadLocal(self.raw) != 0 }
    }

    /// The contents, if they are the same throughout every run.
    pub fn constant_contents(self) -> Option<Value<'m>> {
        let is_constant = unsafe { LLVMIsGlobalConstant(self.raw) } != 0;
        self.initialiser().filter(|_| is_constant && self.is_final() && !self.is_externally_initialised())
    }

    /// Promises that the variable always holds its initialiser.
    pub fn make_constant(self) {
        unsafe {
            LLVMSetGlobalConstant(self.raw, 1);
            LLVMSetExternallyInitialized(self.raw, 0);
        }
    }

    /// Adds a copy with the same contents, linkage, section and alignment.
    pub fn duplicate(self, name: &str) -> Self {
        let copy = Self::new(unsafe { hetlinkCloneVariable(self.raw) });
        copy.set_name(name);
        copy
    }
}

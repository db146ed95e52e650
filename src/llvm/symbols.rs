//! A module's symbols of every kind, and its target.

use std::ffi::{CStr, c_char};

use llvm_sys::LLVMLinkage;
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target_machine::LLVMNormalizeTargetTriple;

use super::{Error, Global, Module, Type, Value, Variable, c_string, take_message, view, walk};

unsafe extern "C" {
    fn hetlinkFindSymbol(module: LLVMModuleRef, name: *const u8, size: usize) -> LLVMValueRef;
    fn hetlinkMakeDeclaration(global: LLVMValueRef);
    fn hetlinkReplaceGlobal(old: LLVMValueRef, new: LLVMValueRef);
    fn hetlinkIsLive(global: LLVMValueRef) -> bool;
    fn hetlinkEmbed(module: LLVMModuleRef, bytes: *const u8, size: usize, section: *const c_char, alignment: u64);
}

pub(super) unsafe fn find_symbol(module: LLVMModuleRef, name: &str) -> LLVMValueRef {
    unsafe { hetlinkFindSymbol(module, name.as_ptr(), name.len()) }
}

/// A triple with all its parts in their usual places, such as `x86_64-unknown-linux-gnu` for `x86_64-linux-gnu`.
pub fn normalise_triple(triple: &str) -> String {
    unsafe { take_message(LLVMNormalizeTargetTriple(c_string(triple).as_ptr())) }
}

impl Module {
    /// Sets the target triple.
    pub fn set_triple(&mut self, triple: &str) {
        unsafe { LLVMSetTarget(self.raw, c_string(triple).as_ptr()) }
    }

    /// The data layout, or an empty string.
    pub fn data_layout(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.raw)) }.to_string_lossy().into_owned()
    }

    /// Sets the data layout, unless it is malformed.
    pub fn set_data_layout(&mut self, layout: &str) -> Result<(), Error> {
        // LLVM's setter ends the process on a malformed layout, and its parser does not.
        let statement = format!("target datalayout = \"{}\"", layout.replace('\\', "\\5C").replace('"', "\\22"));
        let checked = Self::parse(statement.into_bytes()).map_err(|error| Error(error.message))?;
        unsafe { LLVMSetDataLayout(self.raw, LLVMGetDataLayoutStr(checked.raw)) };
        Ok(())
    }

    /// Every alias and ifunc.
    pub fn indirect_symbols(&self) -> impl Iterator<Item = Global<'_>> {
        let aliases = walk(unsafe { LLVMGetFirstGlobalAlias(self.raw) }, LLVMGetNextGlobalAlias);
        let ifuncs = walk(unsafe { LLVMGetFirstGlobalIFunc(self.raw) }, LLVMGetNextGlobalIFunc);
        aliases.chain(ifuncs).map(Global::new)
    }

    /// Every variable, alias, ifunc and function.
    pub fn symbols(&self) -> impl Iterator<Item = Global<'_>> {
        let variables = self.variables().map(|variable| *variable);
        variables.chain(self.indirect_symbols()).chain(self.functions().map(|function| *function))
    }

    /// Looks a variable, alias, ifunc or function up by name.
    pub fn symbol(&self, name: &str) -> Option<Global<'_>> {
        Value::nullable(unsafe { find_symbol(self.raw, name) })?.as_global()
    }

    /// The variable of this name, which is declared with the given type and address space if there is none.
    pub fn declare_variable<'m>(&'m self, name: &str, ty: Type<'m>, address_space: u32) -> Variable<'m> {
        assert!(ty.has_fixed_size() && ty.context() == self.context());
        self.variable(name).unwrap_or_else(|| {
            let name = c_string(name);
            Variable::new(unsafe { LLVMAddGlobalInAddressSpace(self.raw, ty.raw, name.as_ptr(), address_space) })
        })
    }

    /// Adds another name for a symbol.
    pub fn add_alias<'m>(&'m self, name: &str, target: Global<'m>) -> Global<'m> {
        let (space, name) = (target.ty().address_space().unwrap_or(0), c_string(name));
        Global::new(unsafe { LLVMAddAlias2(self.raw, target.content_type().raw, space, target.raw, name.as_ptr()) })
    }

    /// Turns each symbol that `choose` picks into an external declaration.
    pub fn make_declarations(&mut self, mut choose: impl FnMut(Global<'_>) -> bool) {
        self.free_erased();
        let chosen: Vec<_> = self.symbols().filter(|&symbol| choose(symbol)).map(|symbol| symbol.raw).collect();
        chosen.into_iter().for_each(|symbol| unsafe { hetlinkMakeDeclaration(symbol) });
    }

    /// Renames a symbol. If the new name is taken, the symbol is removed and its users get the one that has the name.
    pub fn rebind(&mut self, old_name: &str, new_name: &str) {
        match (self.symbol(old_name), self.symbol(new_name)) {
            (Some(old), None) => old.set_name(new_name),
            (Some(old), Some(new)) if old != new => unsafe { hetlinkReplaceGlobal(old.raw, new.raw) },
            _ => {}
        }
    }

    /// Runs `work` while the named symbols are external, so that no pass drops them or changes how they are called.
    pub fn while_external<T>(&mut self, names: &[String], work: impl FnOnce(&mut Self) -> T) -> T {
        let expose = |symbol: Global<'_>| unsafe {
            let linkage = LLVMGetLinkage(symbol.raw);
            LLVMSetLinkage(symbol.raw, LLVMLinkage::LLVMExternalLinkage);
            (symbol.name(), linkage)
        };
        let symbols = names.iter().filter_map(|name| self.symbol(name));
        let linkages: Vec<_> = symbols.filter(|symbol| symbol.is_discardable()).map(expose).collect();
        let result = work(self);
        for (name, linkage) in linkages {
            if let Some(symbol) = self.symbol(&name).filter(|symbol| symbol.is_definition()) {
                unsafe { LLVMSetLinkage(symbol.raw, linkage) }
            }
        }
        result
    }

    /// Adds a buffer for the linker's eyes only, and lists it in `!llvm.embedded.objects`.
    pub fn embed(&mut self, bytes: &[u8], section: &str) {
        const ALIGNMENT: u64 = 8;
        unsafe { hetlinkEmbed(self.raw, bytes.as_ptr(), bytes.len(), c_string(section).as_ptr(), ALIGNMENT) }
    }
}

impl Global<'_> {
    /// Whether an instruction or another symbol uses this one. Constants that nothing uses do not count.
    pub fn is_live(self) -> bool {
        unsafe { hetlinkIsLive(self.raw) }
    }

    /// Whether LLVM may drop this symbol when nothing in its module uses it.
    pub fn is_discardable(self) -> bool {
        use LLVMLinkage::*;
        let linkage = unsafe { LLVMGetLinkage(self.raw) };
        self.is_local()
            || matches!(linkage, LLVMLinkOnceAnyLinkage | LLVMLinkOnceODRLinkage | LLVMAvailableExternallyLinkage)
    }
}

impl Variable<'_> {
    /// The initialiser, if it is an array of bytes.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let contents = self.initialiser()?;
        if contents.is_a(LLVMIsAConstantAggregateZero) {
            let length = contents.elements().count();
            return (contents.ty() == contents.ty().context().integer(8).array(length)).then(|| vec![0; length]);
        }
        let mut length = 0;
        (contents.is_a(LLVMIsAConstantDataArray) && unsafe { LLVMIsConstantString(contents.raw) } != 0)
            .then(|| unsafe { view(LLVMGetAsString(contents.raw, &mut length).cast(), length) }.to_vec())
    }
}

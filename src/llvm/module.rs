//! One LLVM module, with a context of its own so that modules can be worked on in parallel.

use std::cell::RefCell;
use std::ffi::{CStr, c_void};
use std::ptr;

use llvm_sys::analysis::{LLVMVerifierFailureAction, LLVMVerifyModule};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMABISizeOfType, LLVMGetModuleDataLayout, LLVMStoreSizeOfType};
use llvm_sys::{LLVMDiagnosticSeverity, bit_reader, bit_writer, ir_reader, linker};

use super::native::*;
use super::{Call, Context, Error, Function, Global, Instruction, Linkage, Type, Value, Variable};
use super::{c_string, take_message, view, walk};

/// The IR of one target.
pub struct Module {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: LLVMContextRef,
    /// LLVM's diagnostic handler holds a pointer to this.
    pub(super) errors: Box<RefCell<String>>,
    /// Instructions that have left the IR, but to which handles may still point.
    erased: RefCell<Vec<LLVMValueRef>>,
    pub(super) machine: Option<super::passes::TargetMachine>,
}

// A context belongs to one module, and handles cannot cross threads.
unsafe impl Send for Module {}

impl Module {
    /// Reads bitcode that holds one module.
    pub fn from_bitcode(bitcode: &[u8]) -> Result<Self, Error> {
        let mut module = Self::without_ir();
        module.raw = module.read(bitcode)?;
        Ok(module)
    }

    /// Parses IR text.
    pub fn from_text(text: &str) -> Result<Self, Error> {
        let mut module = Self::without_ir();
        let mut message = ptr::null_mut();
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(text.as_ptr().cast(), text.len(), c"".as_ptr());
            let failed = ir_reader::LLVMParseIRInContext2(module.context, buffer, &mut module.raw, &mut message);
            LLVMDisposeMemoryBuffer(buffer);
            if failed == 0 { Ok(module) } else { Err(Error(take_message(message))) }
        }
    }

    pub(super) fn without_ir() -> Self {
        extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, errors: *mut c_void) {
            unsafe {
                if LLVMGetDiagInfoSeverity(diagnostic) == LLVMDiagnosticSeverity::LLVMDSError {
                    (*errors.cast::<RefCell<String>>()).replace(take_message(LLVMGetDiagInfoDescription(diagnostic)));
                }
            }
        }
        super::reading::stop_readers_from_verifying();
        let errors = Box::<RefCell<String>>::default();
        let context = unsafe { LLVMContextCreate() };
        // Without a handler, LLVM ends the process at the first error.
        unsafe { LLVMContextSetDiagnosticHandler(context, Some(record), ptr::from_ref(&*errors).cast_mut().cast()) };
        Self { raw: ptr::null_mut(), context, errors, erased: RefCell::default(), machine: None }
    }

    pub(super) fn read(&self, bitcode: &[u8]) -> Result<LLVMModuleRef, Error> {
        let mut raw = ptr::null_mut();
        unsafe {
            let buffer = LLVMCreateMemoryBufferWithMemoryRange(bitcode.as_ptr().cast(), bitcode.len(), c"".as_ptr(), 0);
            let failed = bit_reader::LLVMParseBitcodeInContext2(self.context, buffer, &mut raw);
            LLVMDisposeMemoryBuffer(buffer);
            if failed == 0 { Ok(raw) } else { Err(Error(self.errors.take())) }
        }
    }

    /// Writes the module as bitcode.
    pub fn to_bitcode(&self) -> Vec<u8> {
        unsafe {
            let buffer = bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw);
            let bitcode = view(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            bitcode
        }
    }

    /// Runs LLVM's verifier.
    pub fn verify(&self) -> Result<(), Error> {
        let mut message = ptr::null_mut();
        let failed =
            unsafe { LLVMVerifyModule(self.raw, LLVMVerifierFailureAction::LLVMReturnStatusAction, &mut message) };
        let message = unsafe { take_message(message) };
        if failed == 0 { Ok(()) } else { Err(Error(message.trim_end().to_owned())) }
    }

    /// Links a module, given as bitcode, into this one by LLVM's rules.
    pub fn link(&mut self, bitcode: &[u8]) -> Result<(), Error> {
        let other = self.read(bitcode)?;
        if unsafe { linker::LLVMLinkModules2(self.raw, other) } == 0 { Ok(()) } else { Err(Error(self.errors.take())) }
    }

    /// The maker of this module's types and constants.
    pub fn context(&self) -> Context<'_> {
        Context::new(self.context)
    }

    /// The target triple, or an empty string.
    pub fn triple(&self) -> String {
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw)) }.to_string_lossy().into_owned()
    }

    /// Gives this module the triple and data layout of another.
    pub fn copy_target_from(&mut self, other: &Module) {
        unsafe {
            LLVMSetTarget(self.raw, LLVMGetTarget(other.raw));
            LLVMSetDataLayout(self.raw, LLVMGetDataLayoutStr(other.raw));
        }
    }

    /// Whether the module has a module flag of this name.
    pub fn has_flag(&self, name: &str) -> bool {
        !unsafe { LLVMGetModuleFlag(self.raw, name.as_ptr().cast(), name.len()) }.is_null()
    }

    /// The number that a module flag holds.
    pub fn flag_number(&self, name: &str) -> Option<u64> {
        let flag = unsafe { LLVMGetModuleFlag(self.raw, name.as_ptr().cast(), name.len()) };
        let wrapped = (!flag.is_null()).then(|| Value::new(unsafe { LLVMMetadataAsValue(self.context, flag) }))?;
        wrapped
            .is_a(LLVMIsAValueAsMetadata)
            .then(|| Value::new(unsafe { LLVMGetOperand(wrapped.raw, 0) }))?
            .as_unsigned()
    }

    /// Removes named metadata, if it is there.
    pub fn erase_named_metadata(&mut self, name: &str) {
        let node = unsafe { LLVMGetNamedMetadata(self.raw, name.as_ptr().cast(), name.len()) };
        if !node.is_null() {
            unsafe { hetlinkEraseNamedMetadata(node) }
        }
    }

    /// Every function, defined or declared.
    pub fn functions(&self) -> impl Iterator<Item = Function<'_>> {
        walk(unsafe { LLVMGetFirstFunction(self.raw) }, LLVMGetNextFunction).map(Function::new)
    }

    /// Every global variable, defined or declared.
    pub fn variables(&self) -> impl Iterator<Item = Variable<'_>> {
        walk(unsafe { LLVMGetFirstGlobal(self.raw) }, LLVMGetNextGlobal).map(Variable::new)
    }

    /// Looks a function up by name.
    pub fn function(&self, name: &str) -> Option<Function<'_>> {
        Value::nullable(unsafe { LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len()) })?
            .as_function()
    }

    /// Looks a global variable up by name.
    pub fn variable(&self, name: &str) -> Option<Variable<'_>> {
        Value::nullable(unsafe { LLVMGetNamedGlobalWithLength(self.raw, name.as_ptr().cast(), name.len()) })?
            .as_variable()
    }

    /// Looks a function or a variable up by name.
    pub fn global(&self, name: &str) -> Option<Global<'_>> {
        self.function(name).map(|function| *function).or_else(|| self.variable(name).map(|variable| *variable))
    }

    /// The function of this name, which is declared with the given type if there is none.
    pub fn declare<'m>(&'m self, name: &str, ty: Type<'m>) -> Function<'m> {
        assert!(ty.is_function() && ty.context() == self.context());
        self.function(name)
            .unwrap_or_else(|| Function::new(unsafe { LLVMAddFunction(self.raw, c_string(name).as_ptr(), ty.raw) }))
    }

    /// Adds a private variable. LLVM makes the name unique.
    pub fn add_variable<'m>(&'m self, name: &str, initialiser: Value<'m>) -> Variable<'m> {
        let variable = Variable::new(unsafe { LLVMAddGlobal(self.raw, initialiser.ty().raw, c_string(name).as_ptr()) });
        variable.set_initialiser(initialiser);
        variable.set_linkage(Linkage::Private);
        variable
    }

    /// Adds a private constant. LLVM makes the name unique.
    pub fn add_constant<'m>(&'m self, name: &str, initialiser: Value<'m>) -> Variable<'m> {
        let variable = self.add_variable(name, initialiser);
        variable.make_constant();
        variable
    }

    /// Takes an instruction out of the IR. What still uses it gets poison.
    pub fn erase<'m>(&'m self, instruction: Instruction<'m>) {
        if !self.erased.borrow().contains(&instruction.raw) {
            if !instruction.ty().is_void() {
                instruction.replace_uses_with(instruction.ty().poison());
            }
            unsafe { hetlinkDetachInstruction(instruction.raw) };
            self.erased.borrow_mut().push(instruction.raw);
        }
    }

    pub(super) fn free_erased(&mut self) {
        self.erased.get_mut().drain(..).for_each(|instruction| unsafe { LLVMDeleteInstruction(instruction) });
    }

    /// Replaces the body of every function with `unreachable`, keeping the symbols.
    pub fn hollow_out(&mut self) {
        for function in self.functions().filter(|function| function.is_definition()) {
            unsafe {
                hetlinkDropBody(function.raw);
                let builder = LLVMCreateBuilderInContext(self.context);
                LLVMPositionBuilderAtEnd(
                    builder,
                    LLVMAppendBasicBlockInContext(self.context, function.raw, c"".as_ptr()),
                );
                LLVMBuildUnreachable(builder);
                LLVMDisposeBuilder(builder);
            }
        }
    }

    /// Inlines the call that `choose` picks. Returns whether it picked one that could be inlined.
    pub fn inline(&mut self, choose: impl for<'m> FnOnce(&'m Module) -> Option<Call<'m>>) -> bool {
        let call = choose(self).filter(|call| call.callee().is_some_and(|callee| callee.can_be_inlined()));
        call.is_some_and(|call| unsafe { hetlinkInlineCall(call.raw) })
    }

    /// How many bytes a load or store of this type touches, or 0 if that is not fixed.
    pub fn store_size(&self, ty: Type<'_>) -> u64 {
        if ty.has_fixed_size() { unsafe { LLVMStoreSizeOfType(LLVMGetModuleDataLayout(self.raw), ty.raw) } } else { 0 }
    }

    /// How many bytes this type takes in an array, or 0 if that is not fixed.
    pub fn allocation_size(&self, ty: Type<'_>) -> u64 {
        if ty.has_fixed_size() { unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw), ty.raw) } } else { 0 }
    }

    /// Splits a pointer into a base and a constant number of bytes past it.
    pub fn base_and_offset<'m>(&'m self, pointer: Value<'m>) -> (Value<'m>, i64) {
        let mut offset = 0;
        if !pointer.ty().is_pointer() {
            return (pointer, offset);
        }
        let base = unsafe { hetlinkStripOffset(pointer.raw, LLVMGetModuleDataLayout(self.raw), &mut offset) };
        (Value::new(base), offset)
    }

    /// What a load would give from memory that holds `constant`.
    pub fn read_constant<'m>(&'m self, constant: Value<'m>, offset: i64, ty: Type<'m>) -> Option<Value<'m>> {
        let offset = u64::try_from(offset).ok()?;
        if !constant.is_constant() || offset.checked_add(self.store_size(ty))? > self.store_size(constant.ty()) {
            return None;
        }
        Value::nullable(unsafe { hetlinkFoldLoad(constant.raw, ty.raw, offset, LLVMGetModuleDataLayout(self.raw)) })
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        self.free_erased();
        // The context frees the module.
        unsafe { LLVMContextDispose(self.context) }
    }
}

/// Whether these bytes are bitcode that a linker merges, as it does not ThinLTO's.
pub fn is_full_lto(bytes: &[u8]) -> bool {
    unsafe { hetlinkIsFullLTO(bytes.as_ptr(), bytes.len()) }
}

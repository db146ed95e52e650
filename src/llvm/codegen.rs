//! Turns x86-64 bitcode into an object, as lld's link-time optimiser does.

use std::ffi::{CStr, c_void};
use std::ptr;
use std::sync::Once;

use llvm_sys::LLVMDiagnosticSeverity::{LLVMDSError, LLVMDSWarning};
use llvm_sys::core::*;
use llvm_sys::error::LLVMConsumeError;
use llvm_sys::prelude::*;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;
use llvm_sys::transforms::pass_builder::*;

use super::passes::register_targets;
use super::{Error, Module, c_string, take_message, view};

/// A position-independent object, and what LLVM warned of as it made it.
#[derive(Default)]
pub struct MachineCode {
    /// The object file.
    pub object: Vec<u8>,
    /// The warnings, as they are to be printed.
    pub warnings: String,
}

#[derive(Default)]
struct Diagnostics {
    warnings: String,
    error: Option<String>,
}

impl MachineCode {
    /// Optimises at a level from 1 to 3, and generates code. Each function says which processor it is for.
    pub fn generate(bitcode: &[u8], level: u8) -> Result<Self, Error> {
        let mut diagnostics = Diagnostics::default();
        let module = Module::from_bitcode(bitcode)?;
        module.verify()?;
        let machine = Machine::new(&module, level)?;
        unsafe { LLVMContextSetDiagnosticHandler(module.context, Some(record), (&raw mut diagnostics).cast()) };
        let object = machine.optimise(&module, level).and_then(|()| machine.emit(&module))?;
        drop(module);
        diagnostics.error.map_or(Ok(Self { object, warnings: diagnostics.warnings }), |error| Err(Error(error)))
    }
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, diagnostics: *mut c_void) {
    let diagnostics = unsafe { &mut *diagnostics.cast::<Diagnostics>() };
    let text = || unsafe { take_message(LLVMGetDiagInfoDescription(diagnostic)) };
    match unsafe { LLVMGetDiagInfoSeverity(diagnostic) } {
        LLVMDSError => diagnostics.error = Some(text()),
        LLVMDSWarning => diagnostics.warnings += &format!("hetlink: warning: {}\n", text()),
        _ => {}
    }
}

struct Machine(LLVMTargetMachineRef);

impl Machine {
    fn new(module: &Module, level: u8) -> Result<Self, Error> {
        const BASELINE: &CStr = c"x86-64";
        static PRINTERS: Once = Once::new();
        register_targets();
        PRINTERS.call_once(|| unsafe { LLVM_InitializeAllAsmPrinters() });
        let effort = match level {
            3 => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
        };
        let (relocation, model) = (LLVMRelocMode::LLVMRelocPIC, LLVMCodeModel::LLVMCodeModelDefault);
        let (mut target, mut message) = (ptr::null_mut(), ptr::null_mut());
        unsafe {
            let triple = LLVMGetTarget(module.raw);
            if LLVMGetTargetFromTriple(triple, &mut target, &mut message) != 0 {
                return Err(Error(take_message(message)));
            }
            Ok(Self(LLVMCreateTargetMachine(
                target,
                triple,
                BASELINE.as_ptr(),
                c"".as_ptr(),
                effort,
                relocation,
                model,
            )))
        }
    }

    fn optimise(&self, module: &Module, level: u8) -> Result<(), Error> {
        let pipeline = c_string(&format!("lto<O{level}>"));
        unsafe {
            let options = LLVMCreatePassBuilderOptions();
            LLVMPassBuilderOptionsSetLoopVectorization(options, (level > 1).into());
            LLVMPassBuilderOptionsSetSLPVectorization(options, (level > 1).into());
            let error = LLVMRunPasses(module.raw, pipeline.as_ptr(), self.0, options);
            LLVMDisposePassBuilderOptions(options);
            if error.is_null() {
                return Ok(());
            }
            LLVMConsumeError(error);
        }
        Err(Error(format!("LLVM has no level {level} of optimisation")))
    }

    fn emit(&self, module: &Module) -> Result<Vec<u8>, Error> {
        let (kind, mut message, mut buffer) = (LLVMCodeGenFileType::LLVMObjectFile, ptr::null_mut(), ptr::null_mut());
        unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw, kind, &mut message, &mut buffer) != 0 {
                return Err(Error(take_message(message)));
            }
            let object = view(LLVMGetBufferStart(buffer).cast(), LLVMGetBufferSize(buffer)).to_vec();
            LLVMDisposeMemoryBuffer(buffer);
            Ok(object)
        }
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        unsafe { LLVMDisposeTargetMachine(self.0) }
    }
}

//! The functions of `native/forward.cpp` and `native/loops.cpp`.

use std::ffi::c_char;

use llvm_sys::prelude::*;
use llvm_sys::target::LLVMTargetDataRef;

pub enum Analyses {}
pub enum RawLoop {}

unsafe extern "C" {
    pub fn hetlinkIsFullLTO(bytes: *const u8, size: usize) -> bool;
    pub fn hetlinkEraseNamedMetadata(node: LLVMNamedMDNodeRef);
    pub fn hetlinkIsInterposable(global: LLVMValueRef) -> bool;
    pub fn hetlinkContradictsLibraryPrototype(function: LLVMValueRef) -> bool;
    pub fn hetlinkUnitName(function: LLVMValueRef, size: *mut usize) -> *const c_char;
    pub fn hetlinkOnlyTracksLines(function: LLVMValueRef) -> bool;
    pub fn hetlinkSignBits(instruction: LLVMValueRef, operand: u32) -> u32;
    pub fn hetlinkLowZeroBits(value: LLVMValueRef, module: LLVMModuleRef) -> u32;
    pub fn hetlinkSetInitialiser(variable: LLVMValueRef, constant: LLVMValueRef);
    pub fn hetlinkDropBody(function: LLVMValueRef);
    pub fn hetlinkDetachInstruction(instruction: LLVMValueRef);
    pub fn hetlinkCloneFunction(function: LLVMValueRef, keep_parameter: *const bool) -> LLVMValueRef;
    pub fn hetlinkChangeSignature(function: LLVMValueRef, longer: LLVMTypeRef);
    pub fn hetlinkCloneVariable(variable: LLVMValueRef) -> LLVMValueRef;
    pub fn hetlinkInlineCall(call: LLVMValueRef) -> bool;
    pub fn hetlinkIsInlineViable(function: LLVMValueRef) -> bool;
    pub fn hetlinkVersionCall(call: LLVMValueRef, condition: LLVMValueRef) -> LLVMValueRef;
    pub fn hetlinkSetContraction(instruction: LLVMValueRef, is_allowed: bool);
    pub fn hetlinkDropPromises(instruction: LLVMValueRef);
    pub fn hetlinkRetype(instruction: LLVMValueRef, ty: LLVMTypeRef);
    pub fn hetlinkSplitBefore(instruction: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn hetlinkSplitNormalEdge(invoke: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn hetlinkGatherEdges(to: LLVMBasicBlockRef, from: *const LLVMBasicBlockRef, count: usize)
    -> LLVMBasicBlockRef;
    pub fn hetlinkIndexScale(offset: LLVMValueRef, operand: u32) -> i64;
    pub fn hetlinkIsSpeculatable(instruction: LLVMValueRef) -> bool;
    pub fn hetlinkUndefinedIfPoison(instruction: LLVMValueRef) -> bool;
    pub fn hetlinkAlwaysContinues(instruction: LLVMValueRef) -> bool;
    pub fn hetlinkMayRead(instruction: LLVMValueRef) -> bool;
    pub fn hetlinkMayWrite(instruction: LLVMValueRef) -> bool;
    pub fn hetlinkOnlyAccessesArguments(call: LLVMValueRef) -> bool;
    pub fn hetlinkOnlyReadsArgument(call: LLVMValueRef, index: u32) -> bool;
    pub fn hetlinkCapturesArgument(call: LLVMValueRef, index: u32) -> bool;
    pub fn hetlinkStripOffset(pointer: LLVMValueRef, layout: LLVMTargetDataRef, offset: *mut i64) -> LLVMValueRef;
    pub fn hetlinkFoldLoad(from: LLVMValueRef, ty: LLVMTypeRef, offset: u64, layout: LLVMTargetDataRef)
    -> LLVMValueRef;
    pub fn hetlinkFoldInstruction(instruction: LLVMValueRef, operands: *const LLVMValueRef) -> LLVMValueRef;
    pub fn hetlinkAnalyse(function: LLVMValueRef) -> *mut Analyses;
    pub fn hetlinkDisposeAnalyses(analyses: *mut Analyses);
    pub fn hetlinkDominates(analyses: *mut Analyses, first: LLVMValueRef, second: LLVMValueRef) -> bool;
    pub fn hetlinkIsNonNegative(analyses: *mut Analyses, value: LLVMValueRef) -> bool;
    pub fn hetlinkSignedRange(
        analyses: *mut Analyses,
        value: LLVMValueRef,
        origin: LLVMValueRef,
        ends: *mut i64,
    ) -> bool;
    pub fn hetlinkLoopOf(analyses: *mut Analyses, block: LLVMBasicBlockRef) -> *mut RawLoop;
    pub fn hetlinkLoopParent(inner: *mut RawLoop) -> *mut RawLoop;
    pub fn hetlinkLoopBlocks(of: *mut RawLoop, count: *mut usize) -> *const LLVMBasicBlockRef;
    pub fn hetlinkLoopIsInnermost(of: *mut RawLoop) -> bool;
    pub fn hetlinkLoopTripCount(analyses: *mut Analyses, of: *mut RawLoop) -> u32;
    pub fn hetlinkLoopHasUnrollHint(of: *mut RawLoop) -> bool;
    pub fn hetlinkLoopIsCounted(analyses: *mut Analyses, of: *mut RawLoop) -> bool;
    pub fn hetlinkLoopBuildRepeats(analyses: *mut Analyses, of: *mut RawLoop) -> LLVMValueRef;
    pub fn hetlinkLoopHasVectorHint(of: *mut RawLoop) -> bool;
    pub fn hetlinkUnroll(header: LLVMBasicBlockRef, count: u32) -> bool;
}

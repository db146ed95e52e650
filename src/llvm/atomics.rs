//! Atomic updates and fences.

use llvm_sys::core::*;
use llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp};

use super::builder::UNNAMED;
use super::{Builder, Context, Instruction, Opcode};

impl Context<'_> {
    fn scope(self, name: &str) -> u32 {
        unsafe { LLVMGetSyncScopeID(self.raw, name.as_ptr().cast(), name.len()) }
    }
}

impl Instruction<'_> {
    /// Whether this is an `atomicrmw` of integers that leaves the same in any order among others like it, and is not
    /// volatile.
    pub fn commutes(self) -> bool {
        use LLVMAtomicRMWBinOp::*;
        self.is(Opcode::AtomicRMW)
            && unsafe { LLVMGetVolatile(self.raw) } == 0
            && matches!(
                unsafe { LLVMGetAtomicRMWBinOp(self.raw) },
                LLVMAtomicRMWBinOpAdd
                    | LLVMAtomicRMWBinOpSub
                    | LLVMAtomicRMWBinOpAnd
                    | LLVMAtomicRMWBinOpOr
                    | LLVMAtomicRMWBinOpXor
                    | LLVMAtomicRMWBinOpMax
                    | LLVMAtomicRMWBinOpMin
                    | LLVMAtomicRMWBinOpUMax
                    | LLVMAtomicRMWBinOpUMin
            )
    }

    /// Whether this is atomic, among the threads that a target calls by this name.
    pub fn is_scoped_to(self, scope: &str) -> bool {
        unsafe { LLVMIsAtomic(self.raw) != 0 && LLVMGetAtomicSyncScopeID(self.raw) == self.ty().context().scope(scope) }
    }
}

impl Builder<'_> {
    /// A fence that earlier accesses do not pass, for the threads of a scope.
    pub fn release_fence(&self, scope: &str) {
        self.fence(LLVMAtomicOrdering::LLVMAtomicOrderingRelease, scope);
    }

    /// A fence that later accesses do not pass.
    pub fn acquire_fence(&self, scope: &str) {
        self.fence(LLVMAtomicOrdering::LLVMAtomicOrderingAcquire, scope);
    }

    fn fence(&self, ordering: LLVMAtomicOrdering, scope: &str) {
        unsafe { LLVMBuildFenceSyncScope(self.raw, ordering, self.context().scope(scope), UNNAMED) };
    }
}

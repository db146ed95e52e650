//! Operand bundles: tagged lists of values that a call carries beside its arguments.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Call, Module, Value, copy_text};

unsafe extern "C" {
    fn hetlinkCopyWithBundles(call: LLVMValueRef, bundles: *const LLVMOperandBundleRef, count: usize) -> LLVMValueRef;
}

/// One operand bundle of a call.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct Bundle<'m> {
    /// The tag.
    pub tag: String,
    /// The values.
    pub operands: Vec<Value<'m>>,
}

impl<'m> Call<'m> {
    /// The operand bundles.
    pub fn bundles(self) -> Vec<Bundle<'m>> {
        let copy = |index| unsafe {
            let (raw, mut length) = (LLVMGetOperandBundleAtIndex(self.raw, index), 0);
            let tag = copy_text(LLVMGetOperandBundleTag(raw, &mut length), length);
            let operand = |index| Value::new(LLVMGetOperandBundleArgAtIndex(raw, index));
            let operands = (0..LLVMGetNumOperandBundleArgs(raw)).map(operand).collect();
            LLVMDisposeOperandBundle(raw);
            Bundle { tag, operands }
        };
        (0..unsafe { LLVMGetNumOperandBundles(self.raw) }).map(copy).collect()
    }
}

impl Module {
    /// Replaces a call with one that has these bundles and no others, and returns the new call.
    pub fn set_bundles<'m>(&'m self, call: Call<'m>, bundles: &[Bundle<'m>]) -> Call<'m> {
        let mut values = bundles.iter().flat_map(|bundle| bundle.operands.iter().copied()).chain([call.value()]);
        assert!(call.function().is_definition() && values.all(|value| value.ty().context() == self.context()));
        let create = |Bundle { tag, operands }: &Bundle<'m>| {
            let mut operands = Value::raw_list(operands);
            unsafe {
                LLVMCreateOperandBundle(tag.as_ptr().cast(), tag.len(), operands.as_mut_ptr(), operands.len() as u32)
            }
        };
        let bundles: Vec<_> = bundles.iter().map(create).collect();
        let copy = Call::new(unsafe { hetlinkCopyWithBundles(call.raw, bundles.as_ptr(), bundles.len()) });
        bundles.into_iter().for_each(|bundle| unsafe { LLVMDisposeOperandBundle(bundle) });
        call.replace_uses_with(copy.value());
        self.erase(*call);
        copy
    }
}

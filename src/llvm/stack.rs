//! The sizes of objects on the stack.

use llvm_sys::core::LLVMGetAllocatedType;

use super::{Module, Opcode, Type, Value};

impl Module {
    /// How many bytes there are from a pointer to the end of its object, if that is a fixed one on the stack.
    pub fn stack_bytes_at<'m>(&'m self, pointer: Value<'m>) -> Option<u64> {
        let (object, offset) = self.base_and_offset(pointer);
        let element = object.is(Opcode::Alloca).then(|| Type::new(unsafe { LLVMGetAllocatedType(object.raw) }))?;
        let bytes = self.allocation_size(element).checked_mul(object.operand(0).as_unsigned()?)?;
        bytes.checked_sub(offset.try_into().ok()?)
    }
}

//! Makes instructions.

use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Call, Comparison, Context, Function, Instruction, Module, Opcode, Type, Value};

pub(super) const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

/// Inserts instructions at one point, folding those whose operands are constants.
pub struct Builder<'m> {
    pub(super) raw: LLVMBuilderRef,
    pub(super) module: &'m Module,
}

impl Module {
    /// A builder that inserts before `instruction`, with its source location.
    pub fn before<'m>(&'m self, instruction: Instruction<'m>) -> Builder<'m> {
        assert!(instruction.function().ty().context() == self.context());
        let raw = unsafe { LLVMCreateBuilderInContext(self.context().raw) };
        unsafe {
            LLVMPositionBuilderBefore(raw, instruction.raw);
            LLVMSetCurrentDebugLocation2(raw, llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.raw));
        }
        Builder { raw, module: self }
    }

    /// A builder that inserts as soon after `instruction` as code may go. It must not end its block.
    pub fn after<'m>(&'m self, instruction: Instruction<'m>) -> Builder<'m> {
        let mut onwards = std::iter::successors(instruction.next(), |found| found.next());
        let place = onwards.find(|found| !found.is(Opcode::Phi) && !found.is(Opcode::LandingPad));
        self.before(place.expect("the instruction does not end its block"))
    }

    /// A builder that inserts at the very start of a definition.
    pub fn at_start<'m>(&'m self, function: Function<'m>) -> Builder<'m> {
        self.before(function.instructions().next().expect("the function is a definition"))
    }
}

impl<'m> Builder<'m> {
    /// The module that is being added to.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// The maker of types and constants.
    pub fn context(&self) -> Context<'m> {
        self.module.context()
    }

    /// A stack slot, made at the start of the function.
    pub fn stack_slot(&self, ty: Type<'m>) -> Value<'m> {
        let function = self.block().function();
        let start = self.module.at_start(function);
        Value::new(unsafe { LLVMBuildAlloca(start.raw, ty.raw, UNNAMED) })
    }

    /// An array on the stack that holds these elements.
    pub fn array_on_stack(&self, element: Type<'m>, values: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        let values: Vec<_> = values.into_iter().collect();
        let array = self.stack_slot(element.array(values.len()));
        for (index, value) in (0..).zip(values) {
            self.store(value, array, index * self.module.allocation_size(element).cast_signed());
        }
        array
    }

    /// The address that is some bytes past another.
    pub fn offset(&self, pointer: Value<'m>, bytes: i64) -> Value<'m> {
        assert!(pointer.ty().is_pointer());
        if bytes == 0 {
            return pointer;
        }
        self.advance(pointer, self.context().i64(bytes.cast_unsigned()))
    }

    /// The same for a signed number of bytes that need not be a constant.
    pub fn advance(&self, pointer: Value<'m>, mut bytes: Value<'m>) -> Value<'m> {
        assert!(pointer.ty().is_pointer() && bytes.ty().integer_bits().is_some());
        Value::new(unsafe {
            LLVMBuildGEP2(self.raw, self.context().integer(8).raw, pointer.raw, &mut bytes.raw, 1, UNNAMED)
        })
    }

    /// A load that assumes no alignment.
    pub fn load(&self, ty: Type<'m>, pointer: Value<'m>, offset: i64) -> Value<'m> {
        let load = unsafe { LLVMBuildLoad2(self.raw, ty.raw, self.offset(pointer, offset).raw, UNNAMED) };
        unsafe { LLVMSetAlignment(load, 1) };
        Value::new(load)
    }

    /// A store that assumes no alignment.
    pub fn store(&self, value: Value<'m>, pointer: Value<'m>, offset: i64) {
        self.store_aligned(value, self.offset(pointer, offset), 1);
    }

    /// A store to an address that is a multiple of a power of two.
    pub fn store_aligned(&self, value: Value<'m>, pointer: Value<'m>, alignment: u64) {
        Instruction::new(unsafe { LLVMBuildStore(self.raw, value.raw, pointer.raw) }).set_alignment(alignment);
    }

    /// An operation on two numbers of one type, with no flags.
    pub fn binary(&self, opcode: Opcode, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        use Opcode::*;
        let is_binary = opcode.is_division()
            || matches!(opcode, Add | Sub | Mul | Shl | LShr | AShr | And | Or | Xor | FAdd | FSub | FMul | FDiv);
        assert!(is_binary && left.ty() == right.ty(), "cannot {opcode:?} {left:?} and {right:?}");
        Value::new(unsafe { LLVMBuildBinOp(self.raw, opcode.raw(), left.raw, right.raw, UNNAMED) })
    }

    /// The negation of a floating-point number.
    pub fn negate(&self, value: Value<'m>) -> Value<'m> {
        assert!(value.ty().is_floating_point());
        Value::new(unsafe { LLVMBuildFNeg(self.raw, value.raw, UNNAMED) })
    }

    /// The floating-point number that is nearest to a signed integer.
    pub fn signed_to_float(&self, number: Value<'m>, ty: Type<'m>) -> Value<'m> {
        assert!(number.ty().integer_bits().is_some() && ty.is_float_or_double());
        Value::new(unsafe { LLVMBuildSIToFP(self.raw, number.raw, ty.raw, UNNAMED) })
    }

    /// A comparison of two integers or pointers.
    pub fn compare(&self, comparison: Comparison, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        assert!(left.ty() == right.ty(), "cannot compare {left:?} and {right:?}");
        Value::new(unsafe { LLVMBuildICmp(self.raw, comparison.raw(), left.raw, right.raw, UNNAMED) })
    }

    /// Whether all the conditions hold. It is the constant `true` if each of them is.
    pub fn all(&self, conditions: impl IntoIterator<Item = Value<'m>>) -> Value<'m> {
        let truth = self.context().boolean(true);
        let open = conditions.into_iter().filter(|&condition| condition != truth);
        open.reduce(|all, next| self.binary(Opcode::And, all, next)).unwrap_or(truth)
    }

    /// One of two values.
    pub fn select(&self, condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value<'m> {
        assert!(condition.ty().scalar().integer_bits() == Some(1) && yes.ty() == no.ty());
        Value::new(unsafe { LLVMBuildSelect(self.raw, condition.raw, yes.raw, no.raw, UNNAMED) })
    }

    /// The value, with any undefined bits fixed, so that it is safe to branch on.
    pub fn freeze(&self, value: Value<'m>) -> Value<'m> {
        Value::new(unsafe { LLVMBuildFreeze(self.raw, value.raw, UNNAMED) })
    }

    /// Converts between numbers and pointers by their bits, dropping high bits or adding zeros.
    pub fn reinterpret(&self, value: Value<'m>, ty: Type<'m>) -> Value<'m> {
        let as_integer =
            |ty: Type<'m>| self.context().integer(ty.integer_bits().unwrap_or(self.module.store_size(ty) as u32 * 8));
        let cast = |value: LLVMValueRef, from: Type<'m>, to: Type<'m>| unsafe {
            match (from.is_pointer(), to.is_pointer()) {
                (true, _) => LLVMBuildPtrToInt(self.raw, value, to.raw, UNNAMED),
                (_, true) => LLVMBuildIntToPtr(self.raw, value, to.raw, UNNAMED),
                _ => LLVMBuildBitCast(self.raw, value, to.raw, UNNAMED),
            }
        };
        if value.ty() == ty {
            return value;
        }
        let bits = cast(value.raw, value.ty(), as_integer(value.ty()));
        let resized = unsafe { LLVMBuildIntCast2(self.raw, bits, as_integer(ty).raw, 0, UNNAMED) };
        Value::new(cast(resized, as_integer(ty), ty))
    }

    /// The same address, as a pointer of another address space.
    pub fn cast_pointer(&self, pointer: Value<'m>, ty: Type<'m>) -> Value<'m> {
        assert!(pointer.ty().is_pointer() && ty.is_pointer());
        Value::new(unsafe { LLVMBuildPointerCast(self.raw, pointer.raw, ty.raw, UNNAMED) })
    }

    /// A call to the function of this name, which is declared if need be.
    pub fn call(&self, name: &str, result: Type<'m>, arguments: &[Value<'m>]) -> Call<'m> {
        let ty = result.function(arguments.iter().map(|argument| argument.ty()));
        self.call_as(ty.raw, self.module.declare(name, ty).raw, arguments)
    }

    /// A call to an intrinsic that is overloaded on the type of its first argument, which it also returns.
    pub fn intrinsic(&self, name: &str, arguments: &[Value<'m>]) -> Call<'m> {
        unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert!(id != 0 && LLVMIntrinsicIsOverloaded(id) != 0, "{name} is not an overloaded intrinsic");
            let function = LLVMGetIntrinsicDeclaration(self.module.raw, id, &mut arguments[0].ty().raw, 1);
            self.call_as(LLVMGlobalGetValueType(function), function, arguments)
        }
    }

    pub(super) fn call_as(&self, ty: LLVMTypeRef, callee: LLVMValueRef, arguments: &[Value<'m>]) -> Call<'m> {
        let mut arguments = Value::raw_list(arguments);
        Call::new(unsafe {
            LLVMBuildCall2(self.raw, ty, callee, arguments.as_mut_ptr(), arguments.len() as u32, UNNAMED)
        })
    }
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

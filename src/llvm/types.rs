//! Types, and the constants that are made from them.

use std::fmt;
use std::marker::PhantomData;

use llvm_sys::LLVMTypeKind::{self, *};
use llvm_sys::core::*;
use llvm_sys::prelude::*;

use super::{Module, Value, take_message};

/// Makes the types and constants of one module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Context<'m> {
    pub(super) raw: LLVMContextRef,
    module: PhantomData<&'m Module>,
}

impl<'m> Context<'m> {
    pub(super) fn new(raw: LLVMContextRef) -> Self {
        Self { raw, module: PhantomData }
    }

    /// The integer type of this many bits.
    pub fn integer(self, bits: u32) -> Type<'m> {
        Type::new(unsafe { LLVMIntTypeInContext(self.raw, bits) })
    }

    /// The pointer type of the default address space.
    pub fn pointer(self) -> Type<'m> {
        Type::new(unsafe { LLVMPointerTypeInContext(self.raw, 0) })
    }

    /// The type of no value.
    pub fn void(self) -> Type<'m> {
        Type::new(unsafe { LLVMVoidTypeInContext(self.raw) })
    }

    /// An `i1` constant.
    pub fn boolean(self, value: bool) -> Value<'m> {
        self.integer(1).constant(value.into())
    }

    /// An `i32` constant.
    pub fn i32(self, value: u32) -> Value<'m> {
        self.integer(32).constant(value.into())
    }

    /// An `i64` constant.
    pub fn i64(self, value: u64) -> Value<'m> {
        self.integer(64).constant(value)
    }

    /// An array of these bytes.
    pub fn bytes(self, bytes: &[u8]) -> Value<'m> {
        Value::new(unsafe { LLVMConstStringInContext2(self.raw, bytes.as_ptr().cast(), bytes.len(), 1) })
    }

    /// An array of bytes that ends in NUL.
    pub fn c_string(self, text: &str) -> Value<'m> {
        Value::new(unsafe { LLVMConstStringInContext2(self.raw, text.as_ptr().cast(), text.len(), 0) })
    }
}

/// The type of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type<'m> {
    pub(super) raw: LLVMTypeRef,
    module: PhantomData<&'m Module>,
}

impl<'m> Type<'m> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self { raw, module: PhantomData }
    }

    fn kind(self) -> LLVMTypeKind {
        unsafe { LLVMGetTypeKind(self.raw) }
    }

    /// The context that made this type.
    pub fn context(self) -> Context<'m> {
        Context::new(unsafe { LLVMGetTypeContext(self.raw) })
    }

    /// Whether this is `void`.
    pub fn is_void(self) -> bool {
        self.kind() == LLVMVoidTypeKind
    }

    /// Whether this is a pointer, in any address space.
    pub fn is_pointer(self) -> bool {
        self.kind() == LLVMPointerTypeKind
    }

    /// Whether this is the type of a function.
    pub fn is_function(self) -> bool {
        self.kind() == LLVMFunctionTypeKind
    }

    /// Whether this is `float` or `double`.
    pub fn is_float_or_double(self) -> bool {
        matches!(self.kind(), LLVMFloatTypeKind | LLVMDoubleTypeKind)
    }

    /// Whether this is a floating-point number of any format, or a vector of them.
    pub fn is_floating_point(self) -> bool {
        let rare =
            [LLVMHalfTypeKind, LLVMBFloatTypeKind, LLVMX86_FP80TypeKind, LLVMFP128TypeKind, LLVMPPC_FP128TypeKind];
        self.scalar().is_float_or_double() || rare.contains(&self.scalar().kind())
    }

    /// A vector's element type, or the type itself.
    pub fn scalar(self) -> Self {
        if self.kind() == LLVMVectorTypeKind { Self::new(unsafe { LLVMGetElementType(self.raw) }) } else { self }
    }

    pub(super) fn has_fixed_size(self) -> bool {
        self.kind() != LLVMScalableVectorTypeKind && unsafe { LLVMTypeIsSized(self.raw) } != 0
    }

    /// The width, if this is an integer.
    pub fn integer_bits(self) -> Option<u32> {
        (self.kind() == LLVMIntegerTypeKind).then(|| unsafe { LLVMGetIntTypeWidth(self.raw) })
    }

    /// The width, if this is an integer of up to 64 bits, `float` or `double`.
    pub fn number_bits(self) -> Option<u32> {
        match self.kind() {
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => self.integer_bits().filter(|&bits| bits <= 64),
        }
    }

    /// The address space, if this is a pointer.
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then(|| unsafe { LLVMGetPointerAddressSpace(self.raw) })
    }

    /// An array of this type.
    pub fn array(self, length: usize) -> Self {
        Self::new(unsafe { LLVMArrayType2(self.raw, length as u64) })
    }

    /// A vector of this type, which must be a number.
    pub fn vector(self, lanes: usize) -> Self {
        assert!(self.number_bits().is_some() && lanes > 0);
        Self::new(unsafe { LLVMVectorType(self.raw, lanes as u32) })
    }

    /// A function that returns this type.
    pub fn function(self, parameters: impl IntoIterator<Item = Self>) -> Self {
        self.returned_from(parameters, false)
    }

    /// A function that returns this type, and takes any further arguments.
    pub fn variadic_function(self, parameters: impl IntoIterator<Item = Self>) -> Self {
        self.returned_from(parameters, true)
    }

    fn returned_from(self, parameters: impl IntoIterator<Item = Self>, is_variadic: bool) -> Self {
        let mut parameters: Vec<_> = parameters.into_iter().map(|ty| ty.raw).collect();
        Self::new(unsafe {
            LLVMFunctionType(self.raw, parameters.as_mut_ptr(), parameters.len() as u32, is_variadic.into())
        })
    }

    /// The number with these bits.
    ///
    /// # Panics
    /// If this is not an integer, `float` or `double`.
    pub fn constant(self, bits: u64) -> Value<'m> {
        if self.is_float_or_double() {
            return Value::new(unsafe { LLVMConstFPFromBits(self.raw, &bits) });
        }
        let width = self.integer_bits().expect("a constant is made from a number type");
        Value::new(unsafe { LLVMConstInt(self.raw, bits & (u64::MAX >> 64u32.saturating_sub(width)), 0) })
    }

    /// Zero, or the null pointer.
    pub fn zero(self) -> Value<'m> {
        assert!(self.has_fixed_size());
        Value::new(unsafe { LLVMConstNull(self.raw) })
    }

    /// Poison.
    pub fn poison(self) -> Value<'m> {
        Value::new(unsafe { LLVMGetPoison(self.raw) })
    }

    /// A constant array with elements of this type.
    pub fn constant_array(self, elements: &[Value<'m>]) -> Value<'m> {
        assert!(elements.iter().all(|element| element.is_constant() && element.ty() == self));
        let mut elements = Value::raw_list(elements);
        Value::new(unsafe { LLVMConstArray2(self.raw, elements.as_mut_ptr(), elements.len() as u64) })
    }

    /// A constant of this struct type.
    pub fn constant_struct(self, members: &[Value<'m>]) -> Value<'m> {
        assert!(self.kind() == LLVMStructTypeKind && members.iter().all(|member| member.is_constant()));
        let mut members = Value::raw_list(members);
        Value::new(unsafe { LLVMConstNamedStruct(self.raw, members.as_mut_ptr(), members.len() as u32) })
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.raw)) })
    }
}

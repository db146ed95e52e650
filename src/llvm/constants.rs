//! Constants that are made from other constants: taking them apart, and putting them together again.

use llvm_sys::LLVMTypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind};
use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::target::{LLVMGetModuleDataLayout, LLVMOffsetOfElement};
use rustc_hash::FxHashSet;

use super::{Builder, Context, Module, Type, Value};

unsafe extern "C" {
    fn hetlinkAsInstruction(expression: LLVMValueRef) -> LLVMValueRef;
}

impl<'m> Value<'m> {
    /// Whether this is a constant struct, array or vector whose operands are its members.
    pub fn is_composite(self) -> bool {
        [LLVMIsAConstantStruct, LLVMIsAConstantArray, LLVMIsAConstantVector].into_iter().any(|test| self.is_a(test))
    }

    /// Whether this is an alias.
    pub fn is_alias(self) -> bool {
        self.is_a(LLVMIsAGlobalAlias)
    }

    /// The constants that this one is directly made from. An alias is made from its target, and no other symbol has any.
    pub fn ingredients(self) -> impl Iterator<Item = Self> {
        let is_opened = self.is_constant() && (self.is_alias() || self.as_global().is_none());
        is_opened.then(|| self.operands()).into_iter().flatten().filter(|operand| operand.is_constant())
    }

    /// This constant and all that it is made from, each after its own ingredients, leaving out those already `seen`.
    pub fn unseen_parts(self, seen: &mut FxHashSet<Self>) -> Vec<Self> {
        let (mut parts, mut pending) = (Vec::new(), vec![(self, false)]);
        while let Some((part, is_opened)) = pending.pop() {
            if is_opened {
                parts.push(part);
            } else if seen.insert(part) {
                pending.push((part, true));
                pending.extend(part.ingredients().map(|ingredient| (ingredient, false)));
            }
        }
        parts
    }

    /// This composite constant, with other members of the same types.
    pub fn with_members(self, members: &[Self]) -> Self {
        assert!(self.is_composite() && self.operands().map(Self::ty).eq(members.iter().map(|member| member.ty())));
        match unsafe { LLVMGetTypeKind(self.ty().raw) } {
            LLVMStructTypeKind => self.ty().constant_struct(members),
            LLVMArrayTypeKind => members[0].ty().constant_array(members),
            _ => {
                assert!(members.iter().all(|member| member.is_constant()));
                Self::new(unsafe { LLVMConstVector(Self::raw_list(members).as_mut_ptr(), members.len() as u32) })
            }
        }
    }

    /// The constant address that is some bytes past this one, as a pointer of any address space.
    pub fn displaced(self, bytes: i64, pointer: Type<'m>) -> Self {
        assert!(self.is_constant() && self.ty().is_pointer() && pointer.is_pointer());
        let (byte, mut index) = (pointer.context().integer(8), pointer.context().i64(bytes.cast_unsigned()).raw);
        Self::new(unsafe { LLVMConstPointerCast(LLVMConstGEP2(byte.raw, self.raw, &mut index, 1), pointer.raw) })
    }
}

impl<'m> Type<'m> {
    /// The types of the members, if this is a struct that has a body.
    pub fn members(self) -> Option<Vec<Self>> {
        unsafe {
            (LLVMGetTypeKind(self.raw) == LLVMStructTypeKind && self.has_fixed_size()).then(|| {
                let indices = 0..LLVMCountStructElementTypes(self.raw);
                indices.map(|index| Self::new(LLVMStructGetTypeAtIndex(self.raw, index))).collect()
            })
        }
    }
}

impl<'m> Context<'m> {
    /// The pointer type of an address space.
    pub fn pointer_in(self, address_space: u32) -> Type<'m> {
        Type::new(unsafe { LLVMPointerTypeInContext(self.raw, address_space) })
    }

    /// A constant struct with these members.
    pub fn structure(self, members: &[Value<'m>]) -> Value<'m> {
        assert!(members.iter().all(|member| member.is_constant() && member.ty().context() == self));
        let mut members = Value::raw_list(members);
        Value::new(unsafe { LLVMConstStructInContext(self.raw, members.as_mut_ptr(), members.len() as u32, 0) })
    }
}

impl Module {
    /// How many bytes into a composite constant one of its members is.
    pub fn member_offset(&self, composite: Value<'_>, index: usize) -> u64 {
        let member = composite.operand(index);
        if composite.is_a(LLVMIsAConstantStruct) {
            unsafe { LLVMOffsetOfElement(LLVMGetModuleDataLayout(self.raw), composite.ty().raw, index as u32) }
        } else {
            self.allocation_size(member.ty()) * index as u64
        }
    }
}

impl<'m> Builder<'m> {
    /// Computes a composite constant or a constant expression from other operands, which need not be constants.
    pub fn rebuild(&self, constant: Value<'m>, operands: &[Value<'m>]) -> Value<'m> {
        if constant.is_composite() {
            return self.assemble(constant, operands);
        }
        assert!(constant.is_a(LLVMIsAConstantExpr));
        let instruction = super::Instruction::new(unsafe { hetlinkAsInstruction(constant.raw) });
        operands.iter().enumerate().for_each(|(index, &operand)| instruction.set_operand(index, operand));
        unsafe { LLVMInsertIntoBuilder(self.raw, instruction.raw) };
        instruction.value()
    }

    fn assemble(&self, model: Value<'m>, members: &[Value<'m>]) -> Value<'m> {
        let or_zero = |member: &Value<'m>| if member.is_constant() { *member } else { member.ty().zero() };
        let constants = model.with_members(&Vec::from_iter(members.iter().map(or_zero)));
        (0..).zip(members).filter(|(_, member)| !member.is_constant()).fold(constants, |whole, (index, member)| {
            Value::new(if model.is_a(LLVMIsAConstantVector) {
                let index = self.context().i32(index);
                unsafe { LLVMBuildInsertElement(self.raw, whole.raw, member.raw, index.raw, c"".as_ptr()) }
            } else {
                unsafe { LLVMBuildInsertValue(self.raw, whole.raw, member.raw, index, c"".as_ptr()) }
            })
        })
    }

    /// A load from an address that is aligned for the type.
    pub fn aligned_load(&self, ty: Type<'m>, pointer: Value<'m>) -> Value<'m> {
        assert!(ty.has_fixed_size() && pointer.ty().is_pointer());
        Value::new(unsafe { LLVMBuildLoad2(self.raw, ty.raw, pointer.raw, c"".as_ptr()) })
    }
}

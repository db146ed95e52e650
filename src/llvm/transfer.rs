//! Types and constants across modules. Each module has its own, so they are compared and copied by form.

use llvm_sys::core::*;

use super::{Context, Type, Value};

impl Value<'_> {
    /// This value for use in the module of `context`: itself if it is of that module, or else an equal number or null.
    pub fn as_seen_from<'other>(self, context: Context<'other>) -> Option<Value<'other>> {
        let ty = self.ty();
        if ty.context().raw == context.raw {
            return Some(Value::new(self.raw));
        }
        if let Some(space) = ty.address_space() {
            return self.is_zero().then(|| Type::new(unsafe { LLVMPointerTypeInContext(context.raw, space) }).zero());
        }
        let width = ty.number_bits().filter(|_| self.is_constant())?;
        let bits = Value::new(unsafe { LLVMConstBitCast(self.raw, ty.context().integer(width).raw) }).as_unsigned()?;
        let same_type = match (ty.is_float_or_double(), width) {
            (true, 32) => Type::new(unsafe { LLVMFloatTypeInContext(context.raw) }),
            (true, _) => Type::new(unsafe { LLVMDoubleTypeInContext(context.raw) }),
            (false, _) => context.integer(width),
        };
        Some(same_type.constant(bits))
    }
}

impl<'m> Type<'m> {
    /// Whether this is the same type, though perhaps of another module. Across modules, only scalars and vectors are.
    pub fn matches(self, other: Type<'_>) -> bool {
        let is_same_elsewhere = || !self.is_aggregate() && format!("{self:?}") == format!("{other:?}");
        self.raw == other.raw || (self.context().raw != other.context().raw && is_same_elsewhere())
    }

    /// Whether a runtime could pass a value of this type to a parameter on another device.
    pub fn can_arrive_as(self, parameter: Type<'_>) -> bool {
        let are_both = |test: fn(Type<'_>) -> bool| test(self) && test(parameter);
        self.matches(parameter) || are_both(|ty| ty.is_pointer()) || are_both(|ty| ty.is_aggregate())
    }

    fn is_aggregate(self) -> bool {
        use llvm_sys::LLVMTypeKind::{LLVMArrayTypeKind, LLVMStructTypeKind};
        matches!(unsafe { LLVMGetTypeKind(self.raw) }, LLVMStructTypeKind | LLVMArrayTypeKind)
    }
}

//! Makes instructions that work alike on integers and on vectors of them.

use llvm_sys::core::*;

use super::builder::UNNAMED;
use super::{Builder, Comparison, Instruction, Module, Opcode, Type, Value};

impl Type<'_> {
    /// How many lanes there are, if this is a vector.
    pub fn lanes(self) -> Option<usize> {
        (self.scalar() != self).then(|| unsafe { LLVMGetVectorSize(self.raw) } as usize)
    }
}

impl Instruction<'_> {
    /// Marks arithmetic as free of signed overflow. Other instructions have no such mark.
    pub fn promise_no_signed_wrap(self) {
        if matches!(self.opcode(), Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl)) {
            unsafe { LLVMSetNSW(self.raw, 1) }
        }
    }

    /// Whether this is an unsigned conversion whose operand is promised not to be negative.
    pub fn promises_non_negative(self) -> bool {
        (self.is(Opcode::ZExt) || self.is(Opcode::UIToFP)) && unsafe { LLVMGetNNeg(self.raw) != 0 }
    }

    /// How many of an operand's highest bits are known to be the same.
    pub fn sign_bits(self, operand: usize) -> u32 {
        assert!(self.operand(operand).ty().scalar().integer_bits().is_some());
        unsafe { super::native::hetlinkSignBits(self.raw, operand as u32) }
    }
}

impl Module {
    /// How many of the lowest bits of an integer or a pointer are known to be zero.
    pub fn low_zero_bits<'m>(&'m self, value: Value<'m>) -> u32 {
        let is_scalar = value.ty().is_pointer() || value.ty().integer_bits().is_some();
        if is_scalar { unsafe { super::native::hetlinkLowZeroBits(value.raw, self.raw) } } else { 0 }
    }
}

impl<'m> Builder<'m> {
    /// The value with high bits dropped from each lane, or with copies of its sign or zeros added.
    pub fn resize(&self, value: Value<'m>, bits: u32, is_signed: bool) -> Value<'m> {
        assert!(value.ty().scalar().integer_bits().is_some());
        let lane = self.context().integer(bits).raw;
        let ty = value.ty().lanes().map_or(lane, |lanes| unsafe { LLVMVectorType(lane, lanes as u32) });
        Value::new(unsafe { LLVMBuildIntCast2(self.raw, value.raw, ty, is_signed.into(), UNNAMED) })
    }

    /// The divisor of a division of scalars, or 1 where the division would trap.
    pub fn harmless_divisor(&self, opcode: Opcode, dividend: Value<'m>, divisor: Value<'m>) -> Value<'m> {
        let ty = divisor.ty();
        let equals = |value, number| self.compare(Comparison::Equal, value, ty.constant(number));
        let mut traps = equals(divisor, 0);
        if opcode.is_signed_division() {
            let minimum = 1 << (ty.integer_bits().expect("a divisor is an integer") - 1);
            traps = self.binary(Opcode::Or, traps, self.all([equals(dividend, minimum), equals(divisor, u64::MAX)]));
        }
        self.select(traps, ty.constant(1), divisor)
    }

    /// How far a number of some bits can go up, or down, before it wraps round. The result is an unsigned `i64`.
    pub fn headroom(&self, number: Value<'m>, bits: u32, is_signed: bool, is_upwards: bool) -> Value<'m> {
        let (ty, all) = (self.context().integer(bits), u64::MAX >> (64 - bits));
        let lowest = if is_signed { all / 2 + 1 } else { 0 };
        let end = ty.constant(if is_upwards { lowest ^ all } else { lowest });
        self.reinterpret(self.binary(Opcode::Xor, self.reinterpret(number, ty), end), self.context().integer(64))
    }

    /// A constant of another value's type, with this number in each lane.
    pub fn number_like(&self, model: Value<'m>, number: u64) -> Value<'m> {
        let lane = model.ty().scalar().constant(number);
        model.ty().lanes().map_or(lane, |lanes| {
            Value::new(unsafe { LLVMConstVector(vec![lane.raw; lanes].as_mut_ptr(), lanes as u32) })
        })
    }
}

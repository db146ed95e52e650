//! Where an access falls within a struct, or within each struct of an array.

use super::{Access, CallTree};
use crate::llvm::{Opcode, Value};

/// The bytes from `offset` to `offset + size` past `base`, give or take any multiple of `period`.
pub(super) struct Member<'m> {
    base: Value<'m>,
    offset: i64,
    size: i64,
    /// 0 if the access is to one place.
    period: i64,
}

impl<'m> Member<'m> {
    /// Takes apart the address of a load or a store that is computed from one of the kernel's parameters.
    pub fn of(tree: &CallTree<'m>, access: &Access<'m>) -> Option<Self> {
        let size = tree.module.store_size(access.instruction.accessed_type()?).cast_signed();
        let (mut base, mut offset) = tree.base_and_offset(access.pointer);
        let mut period = 0;
        while let Some(indexed) = base.as_instruction().filter(|found| found.is(Opcode::Offset)) {
            for (operand, index) in indexed.operands().enumerate().skip(1) {
                match (index.as_signed(), indexed.index_scale(operand)?) {
                    (Some(0), _) => {}
                    // A struct's member has no scale.
                    (_, 0) => return None,
                    (Some(constant), scale) => offset = offset.checked_add(constant.checked_mul(scale)?)?,
                    (None, scale) => period = greatest_common_divisor(period, scale),
                }
            }
            let (outer, more) = tree.base_and_offset(indexed.operand(0));
            (base, offset) = (outer, offset.checked_add(more)?);
        }
        base.as_parameter().filter(|parameter| parameter.function() == tree.kernel())?;
        Some(Self { base, offset, size, period }).filter(|_| size > 0)
    }

    pub fn is_apart_from(&self, other: &Self) -> bool {
        let Some(distance) = other.offset.checked_sub(self.offset).filter(|_| self.base == other.base) else {
            return false;
        };
        match greatest_common_divisor(self.period, other.period) {
            0 => distance >= self.size || distance <= -other.size,
            period => (self.size..=period - other.size).contains(&distance.rem_euclid(period)),
        }
    }
}

fn greatest_common_divisor(first: i64, second: i64) -> i64 {
    if second == 0 { first } else { greatest_common_divisor(second, first % second) }
}

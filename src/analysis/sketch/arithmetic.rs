//! Turns the operations of the IR, and the host's [`Expression`]s, into a sketch's.
//!
//! Integers are taken to be wide enough, so nothing wraps and nearly every cast is ignored. That is right for addresses
//! and loop bounds, and a sketch that is wrong costs only speed.

use super::formulas::{Formulas, Operator};
use super::number::Number;
use crate::analysis::index::{Expression, Operation};
use crate::calls::Extremum;
use crate::llvm::{Comparison, Opcode};
use crate::offload::Input;

/// Integers with fewer bits than this are taken to be unsigned.
const USUAL_BITS: u32 = 32;

impl Formulas {
    /// An input of the original launch.
    pub fn input(&mut self, input: Input, bits: u32) -> Number {
        let (parameter, offset) = match input {
            Input::GridSize(axis) => return self.apply(Operator::Shape, [&(axis as i64).into()]),
            Input::BlockSize(axis) => return self.apply(Operator::Shape, [&(3 + axis as i64).into()]),
            Input::Parameter(parameter) => (parameter, 0),
            Input::Field(parameter, offset) => (parameter, offset),
        };
        let operands = [parameter as i64, offset, bits.div_ceil(8).into()].map(Number::from);
        self.apply(Operator::Argument, operands.each_ref())
    }

    pub fn expression(&mut self, expression: &Expression) -> Number {
        let operands = Vec::from_iter(expression.operands.iter().map(|operand| self.expression(operand)));
        self.operation_on(expression.operation, expression.bits, &operands)
    }

    /// `bits` is the width of the result.
    pub fn operation_on(&mut self, operation: Operation, bits: u32, operands: &[Number]) -> Number {
        let [first, second, third] = [0, 1, 2].map(|index| operands.get(index).cloned().unwrap_or_default());
        let result = match operation {
            Operation::Input(input) => return self.input(input, bits),
            Operation::Constant(number) if bits == USUAL_BITS => return i64::from(number as i32).into(),
            Operation::Constant(number) => return (number as i64).into(),
            Operation::Compare(comparison) => return self.compare(comparison, &first, &second),
            Operation::Select => return self.select(&first, &second, &third),
            Operation::Binary(opcode) => self.binary(opcode, first, second),
            Operation::Resize { .. } => first,
            Operation::Absolute => self.greatest(&(first.clone() * -1), &first),
            Operation::Extremum(Extremum::SignedMin | Extremum::UnsignedMin) => self.least(&first, &second),
            Operation::Extremum(Extremum::SignedMax | Extremum::UnsignedMax) => self.greatest(&first, &second),
        };
        let is_bitwise = matches!(operation, Operation::Binary(Opcode::And | Opcode::Or | Opcode::Xor));
        if is_bitwise { result } else { self.cut(result, bits) }
    }

    /// A number as an integer of this width holds it.
    pub fn cut(&mut self, number: Number, bits: u32) -> Number {
        if bits < USUAL_BITS { self.apply(Operator::And, [&number, &((1 << bits) - 1).into()]) } else { number }
    }

    /// What `Reciprocal::of` gives for a positive divisor of at most 32 bits.
    pub fn reciprocal(&mut self, divisor: &Expression, is_signed: bool) -> [Number; 3] {
        let (bits, divisor, one) = (divisor.bits.min(USUAL_BITS), self.expression(divisor), Number::from(1));
        let logarithm = self.apply(Operator::Logarithm, [&divisor]);
        let shift = self.greatest(&logarithm, &one) - 1;
        let exponent = if is_signed { shift.clone() } else { logarithm.clone() } + i64::from(bits);
        let power = self.apply(Operator::ShiftLeft, [&one, &exponent]);
        let multiplier = self.apply(Operator::Divide, [&power, &divisor]) + 1 - (1 << bits);
        [multiplier, shift, if is_signed { 0.into() } else { self.least(&logarithm, &one) }]
    }

    fn binary(&mut self, opcode: Opcode, left: Number, right: Number) -> Number {
        let operator = match (opcode, right.as_constant()) {
            (Opcode::Add, _) => return left + right,
            (Opcode::Sub, _) => return left - right,
            (Opcode::Mul, _) => return self.multiply(&left, &right),
            (Opcode::Shl, Some(by @ 0..63)) => return left * (1 << by),
            (Opcode::Xor, Some(-1)) => return right - left,
            (Opcode::Shl, _) => Operator::ShiftLeft,
            (Opcode::LShr | Opcode::AShr, _) => Operator::ShiftRight,
            (Opcode::UDiv | Opcode::SDiv, _) => Operator::Divide,
            (Opcode::URem | Opcode::SRem, _) => Operator::Remainder,
            (Opcode::And, _) => Operator::And,
            (Opcode::Or, _) => Operator::Or,
            _ => Operator::Xor,
        };
        self.apply(operator, [&left, &right])
    }

    fn compare(&mut self, comparison: Comparison, left: &Number, right: &Number) -> Number {
        use Comparison::*;
        match comparison {
            Equal => self.apply(Operator::Equal, [left, right]),
            SignedLess => self.less(left, right),
            UnsignedLess => self.apply(Operator::Below, [left, right]),
            SignedGreater | UnsignedGreater => self.compare(comparison.swapped(), right, left),
            _ => Number::from(1) - self.compare(comparison.inverse(), left, right),
        }
    }
}

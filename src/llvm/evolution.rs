//! LLVM's scalar evolution: how loops change an integer or a pointer.

use llvm_sys::prelude::*;

use super::native::{Analyses, RawLoop};
use super::{Block, Instruction, Loop, Loops, Opcode, Value, view};

enum RawEvolution {}
type Raw = *const RawEvolution;

unsafe extern "C" {
    fn hetlinkLoopPreheader(analyses: *mut Analyses, of: *mut RawLoop) -> LLVMBasicBlockRef;
    fn hetlinkEvolutionOf(analyses: *mut Analyses, value: LLVMValueRef) -> Raw;
    fn hetlinkMaxBackedges(analyses: *mut Analyses, of: *mut RawLoop) -> Raw;
    fn hetlinkEvolutionKind(of: Raw) -> u32;
    fn hetlinkEvolutionBits(analyses: *mut Analyses, of: Raw) -> u32;
    fn hetlinkEvolutionOperands(of: Raw, count: *mut usize) -> *const Raw;
    fn hetlinkEvolutionValue(of: Raw) -> LLVMValueRef;
    fn hetlinkEvolutionLoop(of: Raw) -> *mut RawLoop;
    fn hetlinkIsKnownBefore(analyses: *mut Analyses, what: Raw, of: *mut RawLoop, at: LLVMValueRef) -> bool;
    fn hetlinkExpandEvolution(analyses: *mut Analyses, what: Raw, at: LLVMValueRef) -> LLVMValueRef;
}

/// The instruction that does the work of each of the first members of `SCEVTypes`.
const OPCODES: [Option<Opcode>; 8] = {
    use Opcode::*;
    [None, None, Some(Trunc), Some(ZExt), Some(SExt), Some(Add), Some(Mul), Some(UDiv)]
};

/// One of scalar evolution's expressions. It holds wherever the value that it came from is computed and is not poison.
#[derive(Clone, Copy)]
pub struct Evolution<'a, 'm> {
    raw: Raw,
    loops: &'a Loops<'m>,
}

impl<'a, 'm> Evolution<'a, 'm> {
    /// Its width.
    pub fn bits(self) -> u32 {
        unsafe { hetlinkEvolutionBits(self.loops.raw, self.raw) }
    }

    /// The constant or other value that this is, if it has no operands.
    pub fn value(self) -> Option<Value<'m>> {
        Value::nullable(unsafe { hetlinkEvolutionValue(self.raw) })
    }

    /// The operation, if this is a cast, a quotient, or a sum or product of any number of operands.
    pub fn opcode(self) -> Option<Opcode> {
        *OPCODES.get(unsafe { hetlinkEvolutionKind(self.raw) } as usize)?
    }

    /// What it is computed from.
    pub fn operands(self) -> Vec<Self> {
        let mut count = 0;
        let operands = unsafe { view(hetlinkEvolutionOperands(self.raw, &mut count), count) };
        operands.iter().map(|&raw| Self { raw, ..self }).collect()
    }

    /// The loop, the first value and the step, if a loop adds the same to this each time round.
    fn recurrence(self) -> Option<(Loop<'a, 'm>, Self, Self)> {
        let [start, step] = self.operands()[..] else { return None };
        Some((Loop::new(self.loops, unsafe { hetlinkEvolutionLoop(self.raw) })?, start, step))
    }
}

/// A pointer that is `start` plus, for each stride, its step times some number from 0 to its count.
/// If the pointer is never used, these values may be poison.
pub struct Sweep<'m> {
    /// The first address.
    pub start: Value<'m>,
    /// The step in bytes, and the unsigned count, of each loop that moves the pointer. Neither is wider than 64 bits.
    pub strides: Vec<[Value<'m>; 2]>,
}

impl<'a, 'm> Loop<'a, 'm> {
    /// How much an integer or an address grows from one iteration to the next, if that is always the same.
    pub fn growth(self, value: Value<'m>) -> Option<Evolution<'a, 'm>> {
        let (mover, _, step) = self.evolution(value)?.recurrence()?;
        (mover == self).then_some(step)
    }

    /// The same, if it is a constant. A value that the loop does not change has none.
    pub fn step(self, value: Value<'m>) -> Option<i64> {
        self.growth(value)?.value()?.as_signed()
    }

    /// The branch that enters the loop and goes nowhere else. It is added if need be, and if that can be done.
    pub fn entrance(self) -> Option<Instruction<'m>> {
        let is_handler = self.header().instructions().any(|first| first.is(Opcode::LandingPad));
        let block = (!is_handler).then(|| unsafe { hetlinkLoopPreheader(self.loops.raw, self.raw) })?;
        (!block.is_null()).then(|| Block::new(block).terminator())
    }

    /// Computes at the entrance an integer or a pointer that the loop does not change.
    pub fn hoist(self, value: Value<'m>) -> Option<Value<'m>> {
        self.expand(&[self.evolution(value)?.raw])?.pop()
    }

    /// Whether its [`growth`](Self::growth) can be computed before the loop.
    pub fn can_build_growth(self, value: Value<'m>) -> bool {
        let at = self.header().terminator().raw;
        self.growth(value).is_some_and(|step| unsafe { hetlinkIsKnownBefore(self.loops.raw, step.raw, self.raw, at) })
    }

    /// Computes its [`growth`](Self::growth) at the entrance.
    pub fn build_growth(self, value: Value<'m>) -> Option<Value<'m>> {
        self.expand(&[self.growth(value)?.raw])?.pop()
    }

    /// Computes at the entrance how the loop, and those inside it, move a pointer.
    pub fn sweep(self, pointer: Value<'m>) -> Option<Sweep<'m>> {
        let (mut first, mut strides) = (self.evolution(pointer)?, Vec::new());
        while let Some((mover, start, step)) = first.recurrence().filter(|(mover, ..)| self.contains(mover.header())) {
            first = start;
            strides.extend([step.raw, unsafe { hetlinkMaxBackedges(self.loops.raw, mover.raw) }]);
        }
        let values = self.expand(&[&[first.raw], &strides[..]].concat())?;
        Some(Sweep { start: values[0], strides: values[1..].as_chunks().0.to_vec() })
    }

    fn evolution(self, value: Value<'m>) -> Option<Evolution<'a, 'm>> {
        let is_covered = (value.ty().is_pointer() || value.ty().integer_bits().is_some()) && self.loops.covers(value);
        is_covered
            .then(|| Evolution { raw: unsafe { hetlinkEvolutionOf(self.loops.raw, value.raw) }, loops: self.loops })
    }

    fn expand(self, all: &[Raw]) -> Option<Vec<Value<'m>>> {
        let (analyses, at) = (self.loops.raw, self.entrance()?.raw);
        let is_known = |&raw: &Raw| !raw.is_null() && unsafe { hetlinkIsKnownBefore(analyses, raw, self.raw, at) };
        let expand = |&raw| Value::new(unsafe { hetlinkExpandEvolution(analyses, raw, at) });
        all.iter().all(is_known).then(|| all.iter().map(expand).collect())
    }
}

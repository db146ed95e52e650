//! The loops of a function, with LLVM's dominators and scalar evolution.

use llvm_sys::core::LLVMIsAInstruction;

use super::native::*;
use super::{Block, Function, Instruction, Module, Value, view};

/// What LLVM's analyses say of one function. They go stale when its blocks or branches change.
pub struct Loops<'m> {
    pub(super) raw: *mut Analyses,
    function: Function<'m>,
}

impl<'m> Loops<'m> {
    /// Analyses a definition.
    pub fn of(function: Function<'m>) -> Self {
        assert!(function.is_definition());
        Self { raw: unsafe { hetlinkAnalyse(function.raw) }, function }
    }

    /// Every loop, in the order of their headers.
    pub fn all(&self) -> impl Iterator<Item = Loop<'_, 'm>> {
        self.function.blocks().filter_map(|block| self.around(block).filter(|found| found.header() == block))
    }

    /// The innermost loop that holds this block.
    pub fn around(&self, block: Block<'m>) -> Option<Loop<'_, 'm>> {
        Loop::new(self, unsafe { hetlinkLoopOf(self.raw, block.raw) })
    }

    /// Whether every path to `second` passes `first`.
    pub fn dominates(&self, first: Instruction<'m>, second: Instruction<'m>) -> bool {
        assert!(first.function() == self.function && second.function() == self.function);
        unsafe { hetlinkDominates(self.raw, first.raw, second.raw) }
    }

    /// Whether this integer is proved never to be negative.
    pub fn is_non_negative(&self, value: Value<'m>) -> bool {
        value.ty().integer_bits().is_some()
            && self.covers(value)
            && unsafe { hetlinkIsNonNegative(self.raw, value.raw) }
    }

    /// The least and the most that an integer can be, or how far a pointer can be past the one that it is computed from.
    pub fn signed_range(&self, value: Value<'m>, origin: Option<Value<'m>>) -> Option<[i64; 2]> {
        let is_number = match origin {
            Some(origin) => value.ty().is_pointer() && origin.ty() == value.ty() && self.covers(origin),
            None => value.ty().integer_bits().is_some(),
        };
        let (mut ends, origin) = ([0; 2], origin.map_or(std::ptr::null_mut(), |origin| origin.raw));
        (is_number
            && self.covers(value)
            && unsafe { hetlinkSignedRange(self.raw, value.raw, origin, ends.as_mut_ptr()) })
        .then_some(ends)
    }

    /// The loop whose header this is.
    pub fn headed_by(&self, block: Block<'m>) -> Option<Loop<'_, 'm>> {
        self.around(block).filter(|found| found.header() == block)
    }

    pub(super) fn covers(&self, value: Value<'m>) -> bool {
        !value.is_a(LLVMIsAInstruction) || Instruction::new(value.raw).function() == self.function
    }
}

impl Drop for Loops<'_> {
    fn drop(&mut self) {
        unsafe { hetlinkDisposeAnalyses(self.raw) }
    }
}

/// A natural loop.
#[derive(Clone, Copy)]
pub struct Loop<'a, 'm> {
    pub(super) raw: *mut RawLoop,
    pub(super) loops: &'a Loops<'m>,
}

impl PartialEq for Loop<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl<'a, 'm> Loop<'a, 'm> {
    pub(super) fn new(loops: &'a Loops<'m>, raw: *mut RawLoop) -> Option<Self> {
        (!raw.is_null()).then_some(Self { raw, loops })
    }

    /// The block that every iteration starts in.
    pub fn header(self) -> Block<'m> {
        self.blocks().next().expect("a loop has a header")
    }

    /// The blocks, inner loops included, the header first.
    pub fn blocks(self) -> impl Iterator<Item = Block<'m>> + use<'a, 'm> {
        let mut count = 0;
        let blocks: &'a [_] = unsafe { view(hetlinkLoopBlocks(self.raw, &mut count), count) };
        blocks.iter().copied().map(Block::new)
    }

    /// The instructions, inner loops included.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> + use<'a, 'm> {
        self.blocks().flat_map(Block::instructions)
    }

    /// The loop around this one.
    pub fn parent(self) -> Option<Self> {
        Self::new(self.loops, unsafe { hetlinkLoopParent(self.raw) })
    }

    /// This loop and those around it, from the inside out.
    pub fn outwards(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |inner| inner.parent())
    }

    /// Whether the block is in this loop, or in one inside it.
    pub fn contains(self, block: Block<'m>) -> bool {
        self.loops.around(block).is_some_and(|inner| inner.outwards().any(|outer| outer == self))
    }

    /// Whether there is no loop inside this one.
    pub fn is_innermost(self) -> bool {
        unsafe { hetlinkLoopIsInnermost(self.raw) }
    }

    /// The branches that can leave the loop.
    pub fn exits(self) -> impl Iterator<Item = Instruction<'m>> + use<'a, 'm> {
        self.blocks().filter(move |block| block.successors().any(|next| !self.contains(next))).map(Block::terminator)
    }

    /// How many times the header runs, if that is a constant.
    pub fn trip_count(self) -> Option<u32> {
        Some(unsafe { hetlinkLoopTripCount(self.loops.raw, self.raw) }).filter(|&count| count != 0)
    }

    /// Whether the loop already says how it is to be vectorised.
    pub fn has_vector_hint(self) -> bool {
        unsafe { hetlinkLoopHasVectorHint(self.raw) }
    }

    /// Whether the number of iterations can be computed in the one block that leads into the loop.
    pub fn is_counted(self) -> bool {
        unsafe { hetlinkLoopIsCounted(self.loops.raw, self.raw) }
    }

    /// Adds code to that block that computes how many iterations follow the first.
    pub fn build_repeats(self) -> Option<Value<'m>> {
        self.is_counted().then(|| Value::new(unsafe { hetlinkLoopBuildRepeats(self.loops.raw, self.raw) }))
    }

    /// Whether the loop already says how it is to be unrolled.
    pub fn has_unroll_hint(self) -> bool {
        unsafe { hetlinkLoopHasUnrollHint(self.raw) }
    }
}

impl Module {
    /// Unrolls the loop whose header `choose` picks, that many times. Returns whether it picked one that could be.
    pub fn unroll(&mut self, choose: impl for<'m> FnOnce(&'m Module) -> Option<(Block<'m>, u32)>) -> bool {
        choose(self).is_some_and(|(header, count)| count > 0 && unsafe { hetlinkUnroll(header.raw, count) })
    }
}

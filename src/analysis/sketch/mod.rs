//! Sketches a GPU kernel for the static model, which runs on the host when a race begins.
//!
//! A sketch is what decides the kernel's time, as data: the arithmetic behind its branches, trip counts and addresses,
//! with no loops left, and what each stretch of its code costs. The host works that arithmetic out for a few warps, from
//! the launch's real arguments. `runtime/model/` does so, and `runtime/model/sketch.h` declares the format.
//!
//! It is made from the finished IR, and knows nothing of the passes that wrote that.

mod accesses;
mod arithmetic;
mod control;
mod costs;
mod encoding;
mod formulas;
mod loads;
mod number;
mod schedule;
mod values;

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use self::accesses::{Access, SHARED_SPACE, buffer_of};
use self::number::Number;
use self::schedule::{Schedule, Timing};
use self::values::Reader;
use super::index::Expression;
use super::kernel::CallTree;
use crate::llvm::{Call, Instruction};
use crate::offload::Input;

/// One kernel's `struct sketch`, which holds no pointer.
pub struct Sketch(pub Vec<u8>);

/// How a variant's launch differs from the original's, in terms of which it is sketched.
pub struct Differences<'a> {
    /// Each block or grid size that is not the original's.
    pub geometry: &'a BTreeMap<Input, Expression>,
    /// What follows the original's arguments.
    pub arguments: Vec<Argument<'a>>,
}

/// What the host adds to a launch's arguments.
pub enum Argument<'a> {
    /// One number.
    Number(&'a Expression),
    /// The parts of a divisor's reciprocal.
    Reciprocal {
        /// What the kernel divided by.
        divisor: &'a Expression,
        /// Whether its division was signed.
        is_signed: bool,
    },
}

/// Code that a warp runs as a whole, with no barrier before its end.
struct Stretch<'m> {
    /// 1 in each lane that runs it.
    mask: Number,
    frequency: Number,
    timing: Timing,
    accesses: Vec<Access<'m>>,
    ends_in_barrier: bool,
}

impl Sketch {
    /// Gives nothing if the kernel hands a buffer to another function, or if the sketch would take long to work out.
    pub fn of(tree: &CallTree<'_>, differences: &Differences<'_>) -> Option<Self> {
        let hides_accesses = |call: Call<'_>| {
            call.callee().is_some_and(|callee| callee.is_definition())
                && call.arguments().any(|argument| buffer_of(argument, tree).is_some())
        };
        if tree.kernel().calls().any(hides_accesses) {
            return None;
        }
        let (mut reader, mut schedule) = (Reader::new(tree, differences), Schedule::new(tree));
        let blocks = schedule::in_order(tree.kernel().blocks().next()?, reader.loops);
        let (mut stretches, mut order) = (Vec::new(), Vec::new());
        for block in blocks {
            let (mask, frequency, start) = (reader.mask(block, None), reader.frequency(block), order.len());
            order.extend(block.instructions().inspect(|&instruction| reader.note_message(instruction)));
            for code in schedule::stretches(&order[start..]) {
                let (mask, frequency, accesses) = (mask.clone(), frequency.clone(), reader.accesses(code));
                let (timing, ends_in_barrier) =
                    (schedule.time(code, &accesses), code.last().copied().is_some_and(costs::is_barrier));
                stretches.push(Stretch { mask, frequency, timing, accesses, ends_in_barrier });
            }
        }
        let resources = [schedule::registers(tree, &order), shared_bytes(tree, &order)];
        encoding::encode(reader, resources, &stretches).map(Self)
    }
}

/// How much shared memory a kernel declares.
fn shared_bytes<'m>(tree: &CallTree<'m>, instructions: &[Instruction<'m>]) -> u64 {
    let bases = instructions.iter().flat_map(|found| found.inputs()).map(|operand| operand.without_offsets());
    let arrays =
        bases.filter(|base| base.ty().address_space() == Some(SHARED_SPACE)).filter_map(|base| base.as_variable());
    FxHashSet::from_iter(arrays).iter().map(|array| tree.module.allocation_size(array.content_type())).sum()
}

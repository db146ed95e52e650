//! Combines atomics among the lanes of a warp, where they stand. No lane waits for one that is elsewhere.
//!
//! A warp here has 32 lanes on every GPU. A wave of 64 is two of them.

use super::operation::Operation;
use crate::llvm::{Attributes, Builder, Comparison, Function, Instruction, Module, Opcode, Place, Update, Value};
use crate::offload::Target;

const LANES: u32 = 32;
const EVERY_LANE: u32 = u32::MAX;
/// The first of NVIDIA's architectures on which one instruction reduces 32-bit integers.
const FIRST_WITH_REDUCTIONS: u32 = 80;

/// The operations on a warp's lanes.
#[derive(Clone, Copy)]
pub(super) struct Warp<'m> {
    module: &'m Module,
    is_nvidia: bool,
    has_reductions: bool,
}

impl<'m> Warp<'m> {
    pub fn of(module: &'m Module, kernel: Function<'m>) -> Self {
        let architecture = kernel.text(Place::Function, "target-cpu").unwrap_or_default();
        let number =
            architecture.strip_prefix("sm_").and_then(|rest| rest.trim_end_matches(char::is_alphabetic).parse().ok());
        Self {
            module,
            is_nvidia: Target::of(module) == Target::Nvptx,
            has_reductions: number >= Some(FIRST_WITH_REDUCTIONS),
        }
    }

    /// If all the lanes are at an atomic with one address, gives all their operands to the first.
    pub fn gather(self, atomic: Instruction<'m>, operation: Operation<'m>, is_address_fixed: bool) {
        let (module, context, builder) = (self.module, self.module.context(), self.module.before(atomic));
        let is_everyone =
            |builder: &Builder<'m>, lanes| builder.compare(Comparison::Equal, lanes, context.i32(EVERY_LANE));
        let mut is_whole = is_everyone(&builder, self.present(&builder));
        if !is_address_fixed {
            is_whole = module.value_if(atomic, is_whole, context.boolean(false), |at| {
                let builder = module.before(at);
                let address = builder.reinterpret(atomic.operand(0), context.integer(64));
                let first = self.read(&builder, address, self.with(&builder, Opcode::And, self.lane(&builder), LANES));
                is_everyone(
                    &builder,
                    self.ballot(&builder, context.i32(EVERY_LANE), builder.compare(Comparison::Equal, address, first)),
                )
            });
        }
        let gathered = module.value_if(atomic, is_whole, atomic.operand(1), |at| {
            let builder = module.before(at);
            let total = self.reduce(&builder, operation, atomic.operand(1));
            let is_first = builder.compare(Comparison::Equal, self.place(&builder), context.i32(0));
            builder.select(is_first, total, operation.identity())
        });
        atomic.set_operand(1, gathered);
    }

    /// Of the lanes that would add +0.0 at a fixed address, has only the last do so. That addition may clear a zero's
    /// sign, flush a number or replace a NaN, but a second one straight after it changes nothing. Nor does an earlier
    /// one show after it, so even a GPU that takes the lanes in order gives the same sum.
    pub fn skip_repeated_zeros(self, atomic: Instruction<'m>) {
        let (builder, context) = (self.module.before(atomic), self.module.context());
        let bits = context.integer(atomic.ty().number_bits().expect("it adds a number"));
        let operand = builder.freeze(builder.reinterpret(atomic.operand(1), bits));
        let is_zero = builder.compare(Comparison::Equal, operand, bits.zero());
        let with_zeros = self.ballot(&builder, self.present(&builder), is_zero);
        let from_here = builder.binary(Opcode::LShr, with_zeros, self.place(&builder));
        let is_last = builder.compare(Comparison::Equal, from_here, context.i32(1));
        self.module.run_only_if(atomic, builder.select(is_zero, is_last, context.boolean(true)));
    }

    fn reduce(self, builder: &Builder<'m>, operation: Operation<'m>, operand: Value<'m>) -> Value<'m> {
        if self.has_reductions && operation.bytes() == 4 {
            let name = match operation.update {
                Update::SignedMin => "min",
                Update::SignedMax => "max",
                Update::UnsignedMin => "umin",
                Update::UnsignedMax => "umax",
                Update::And => "and",
                Update::Or => "or",
                Update::Xor => "xor",
                _ => "add",
            };
            return self.call(
                builder,
                &format!("llvm.nvvm.redux.sync.{name}"),
                &[operand, builder.context().i32(EVERY_LANE)],
            );
        }
        (0..LANES.ilog2()).fold(operand, |total, bit| {
            let partner = self.with(builder, Opcode::Xor, self.lane(builder), 1 << bit);
            operation.combine(builder, total, self.read(builder, total, partner))
        })
    }

    /// An integer of another [lane](Self::lane) of the warp, all of which must take part.
    fn read(self, builder: &Builder<'m>, value: Value<'m>, lane: Value<'m>) -> Value<'m> {
        let (context, bits) = (builder.context(), value.ty().integer_bits().expect("it is an integer"));
        let word = |shift| {
            let shift = value.ty().constant(shift);
            let own = builder.resize(builder.binary(Opcode::LShr, value, shift), 32, false);
            let other = match self.is_nvidia {
                true => self.call(
                    builder,
                    "llvm.nvvm.shfl.sync.idx.i32",
                    &[context.i32(EVERY_LANE), own, lane, context.i32(LANES - 1)],
                ),
                false => {
                    self.call(builder, "llvm.amdgcn.ds.bpermute", &[self.with(builder, Opcode::Mul, lane, 4), own])
                }
            };
            builder.binary(Opcode::Shl, builder.resize(other, bits, false), shift)
        };
        if bits == 32 { word(0) } else { builder.binary(Opcode::Or, word(0), word(32)) }
    }

    /// The hardware's number for this lane.
    fn lane(self, builder: &Builder<'m>) -> Value<'m> {
        let count = |below, name| self.call(builder, name, &[builder.context().i32(EVERY_LANE), below]);
        match self.is_nvidia {
            true => self.call(builder, "llvm.nvvm.read.ptx.sreg.laneid", &[]),
            false => count(count(builder.context().i32(0), "llvm.amdgcn.mbcnt.lo"), "llvm.amdgcn.mbcnt.hi"),
        }
    }

    /// Its bit in the warp's masks.
    fn place(self, builder: &Builder<'m>) -> Value<'m> {
        self.with(builder, Opcode::URem, self.lane(builder), LANES)
    }

    /// The lanes that are at this instruction together.
    fn present(self, builder: &Builder<'m>) -> Value<'m> {
        match self.is_nvidia {
            true => self.call(builder, "llvm.nvvm.activemask", &[]),
            false => self.ballot(builder, builder.context().i32(EVERY_LANE), builder.context().boolean(true)),
        }
    }

    /// Those of the lanes that are present in which a condition holds.
    fn ballot(self, builder: &Builder<'m>, present: Value<'m>, condition: Value<'m>) -> Value<'m> {
        if self.is_nvidia {
            return self.call(builder, "llvm.nvvm.vote.ballot.sync", &[present, condition]);
        }
        let wave = builder.call("llvm.amdgcn.ballot.i64", builder.context().integer(64), &[condition]).value();
        let first = builder.resize(self.with(builder, Opcode::And, self.lane(builder), LANES), 64, false);
        builder.resize(builder.binary(Opcode::LShr, wave, first), 32, false)
    }

    fn call(self, builder: &Builder<'m>, name: &str, arguments: &[Value<'m>]) -> Value<'m> {
        builder.call(name, builder.context().integer(32), arguments).value()
    }

    fn with(self, builder: &Builder<'m>, opcode: Opcode, value: Value<'m>, number: u32) -> Value<'m> {
        builder.binary(opcode, value, builder.context().i32(number))
    }
}

//! Sends the atomics on a small part of a buffer to a copy in shared memory, which each block flushes as it ends.
//!
//! Each atomic tests whether its address is in the window, so the window's size is only a guess. The copy starts with
//! operands that change nothing, and the flush skips those, so it touches only places that the original touches.

use std::ops::Range;

use super::meeting::can_meet_at_exit;
use super::operation::Operation;
use super::site::{Site, copy_atomic, recompute};
use crate::analysis::index::Index;
use crate::analysis::kernel::{CallTree, Reach};
use crate::llvm::{Builder, Comparison, Instruction, Module, Opcode, Value};
use crate::offload::Axis;
use crate::passes::mapping::{Contention, Mapping};
use crate::passes::transformations::remap::gpu::{Gpu, SHARED};
use crate::passes::transformations::remap::logical::first_after_slots;

/// How many bytes a window has if nothing bounds its index, and how many a kernel's may have between them.
const USUAL_BYTES: i64 = 4 << 10;
const MAX_BYTES: i64 = 16 << 10;
/// Two windows become one if there are at most this many bytes between them.
const MAX_GAP: i64 = 128;
/// What aligning one shared variable may waste.
const PADDING: i64 = 16;

/// A range of bytes past a fixed pointer, in which some atomics of one operation are expected.
pub(super) struct Window<'m> {
    base: Value<'m>,
    bytes: Range<i64>,
    operation: Operation<'m>,
    /// Which of the sites those are.
    pub sites: Vec<usize>,
}

/// How many bytes of windows a kernel can have.
pub(super) fn room<'m>(tree: &CallTree<'m>, index: &Index<'_, 'm>) -> i64 {
    let own = Vec::from_iter(Reach::of(tree.kernel()).variables_in(SHARED));
    let taken: i64 =
        own.iter().map(|variable| tree.module.allocation_size(variable.content_type()) as i64 + PADDING).sum();
    let is_possible = own.iter().all(|variable| variable.is_definition()) && can_meet_at_exit(tree.kernel(), index);
    let limit = Gpu::of(tree.module).expect("the GPU is known").shared_bytes as i64;
    if is_possible { (limit - taken).min(MAX_BYTES) } else { 0 }
}

/// Clears the copies at the kernel's start, redirects the atomics, and flushes the copies before the exit.
pub(super) fn build_all<'m>(
    module: &'m Module,
    windows: &[Window<'m>],
    sites: &[Site<'m>],
    mapping: &Mapping,
    exit: Instruction<'m>,
) {
    if windows.is_empty() {
        return;
    }
    let (gpu, start) = (Gpu::of(module).expect("the GPU is known"), first_after_slots(exit.function()));
    let threads = thread_and_count(gpu, &module.before(start), mapping);
    let copy =
        |window: &Window<'m>| gpu.shared_variable(module, module.context().integer(8).array(window.size() as usize));
    let copies = Vec::from_iter(windows.iter().map(copy));

    gpu.barrier(&module.before(exit));
    for (window, &copy) in windows.iter().zip(&copies) {
        let (operation, model) = (window.operation, sites[window.sites[0]].atomic);
        let (at, offset) = window.share_out(module, start, threads);
        let builder = module.before(at);
        builder.store_aligned(operation.identity(), builder.advance(copy, offset), operation.bytes() as u64);

        let (at, offset) = window.share_out(module, exit, threads);
        let builder = module.before(at);
        let first = builder.offset(recompute(&builder, window.base), window.bytes.start);
        let total = builder.aligned_load(operation.ty, builder.advance(copy, offset));
        operation.skip_if_idle(module, copy_atomic(&builder, model, [builder.advance(first, offset), total]));
        window.sites.iter().for_each(|&site| window.redirect(module, sites[site].atomic, copy));
    }
    gpu.barrier(&module.before(start));
    gpu.allow_cooperation(exit.function());
}

/// A thread's place among all those of its block, and how many those are.
fn thread_and_count<'m>(gpu: &Gpu, builder: &Builder<'m>, mapping: &Mapping) -> [Value<'m>; 2] {
    let context = builder.context();
    if let Some(count) = mapping.threads() {
        return [gpu.thread_index(builder, Axis::X), context.i32(count)];
    }
    let kernel = builder.block().function();
    let sizes = kernel.parameters().skip(kernel.parameter_count() - Axis::ALL.len());
    Axis::ALL.into_iter().zip(sizes).fold([context.i32(0), context.i32(1)], |[thread, count], (axis, size)| {
        let slower = builder.binary(Opcode::Mul, gpu.thread_index(builder, axis), count);
        [builder.binary(Opcode::Add, thread, slower), builder.binary(Opcode::Mul, count, *size)]
    })
}

impl<'m> Window<'m> {
    /// The windows for the sites at fixed addresses and those into bins, so far as there is room.
    pub fn choose(sites: &[Site<'m>], mut room: i64) -> Vec<Self> {
        let mut windows: Vec<Self> = Vec::new();
        for (position, site) in sites.iter().enumerate() {
            let is_wanted = site.is_fixed || site.contention == Contention::Bins;
            let Some((base, bytes)) = site.place.clone().filter(|_| is_wanted) else { continue };
            let is_small = bytes.end.saturating_sub(bytes.start) < MAX_BYTES;
            let first = if is_small { bytes.start } else { bytes.start.max(0) };
            let bytes = first..if is_small { bytes.end } else { first.saturating_add(USUAL_BYTES) };
            let mut new = Self { base, bytes, operation: site.operation, sites: vec![position] };
            for near in Vec::from_iter(windows.extract_if(.., |other| other.is_near(&new))) {
                new.bytes = new.bytes.start.min(near.bytes.start)..new.bytes.end.max(near.bytes.end);
                new.sites.extend(near.sites);
            }
            windows.push(new);
        }
        windows.retain(|window| {
            let fits = window.size() + PADDING <= room && window.size() % window.operation.bytes() == 0;
            room -= if fits { window.size() + PADDING } else { 0 };
            fits
        });
        windows
    }

    fn is_near(&self, other: &Self) -> bool {
        let gap = self.bytes.start.max(other.bytes.start).saturating_sub(self.bytes.end.min(other.bytes.end));
        (self.base, self.operation) == (other.base, other.operation) && gap <= MAX_GAP
    }

    fn size(&self) -> i64 {
        self.bytes.end - self.bytes.start
    }

    /// Sends an atomic to the copy if its address is one of the window's places.
    fn redirect(&self, module: &'m Module, atomic: Instruction<'m>, copy: Value<'m>) {
        let builder = module.before(atomic);
        let wide = |number: i64| builder.context().i64(number.cast_unsigned());
        let [address, base] =
            [atomic.operand(0), recompute(&builder, self.base)].map(|own| builder.reinterpret(own, wide(0).ty()));
        let offset = builder.binary(Opcode::Sub, builder.binary(Opcode::Sub, address, base), wide(self.bytes.start));
        let misalignment = builder.binary(Opcode::And, offset, wide(self.operation.bytes() - 1));
        let is_inside = builder.all([
            builder.compare(Comparison::UnsignedLess, offset, wide(self.size())),
            builder.compare(Comparison::Equal, misalignment, wide(0)),
        ]);
        let is_outside = builder.compare(Comparison::Equal, is_inside, is_inside.ty().zero());
        let inside = module.before(module.detour(atomic, is_inside));
        inside.update(self.operation.update, inside.advance(copy, offset), atomic.operand(1));
        module.run_only_if(atomic, is_outside);
    }

    /// Adds before `at` a loop that shares the places out among a block's threads. Returns the end of its body, and a
    /// place's offset in bytes.
    fn share_out(
        &self,
        module: &'m Module,
        at: Instruction<'m>,
        threads: [Value<'m>; 2],
    ) -> (Instruction<'m>, Value<'m>) {
        let [width, size] = [self.operation.bytes(), self.size()].map(|bytes| module.context().i32(bytes as u32));
        let [first, step] = threads.map(|number| module.before(at).binary(Opcode::Mul, number, width));
        let old_jump = module.detour(at, module.before(at).compare(Comparison::UnsignedLess, first, size));
        let (builder, mut body) = (module.before(old_jump), None);
        builder.repeat(first, "llvm.loop.unroll.disable", |offset| {
            let next = builder.binary(Opcode::Add, offset, step);
            body = next.as_instruction().map(|end| (end, offset));
            (next, builder.compare(Comparison::UnsignedLess, next, size))
        });
        builder.jump(at.block());
        module.erase(old_jump);
        body.expect("a sum with a phi is not folded")
    }
}

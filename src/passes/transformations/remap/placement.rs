//! Gives each physical thread its logical coordinates, which ends the logical form.

use super::gpu::Gpu;
use super::logical::{Marker, after_slots};
use crate::analysis::kernel::CallTree;
use crate::llvm::{Builder, Module, Opcode, Value};
use crate::offload::Axis;
use crate::passes::mapping::{Dimension, Layout, Mapping};
use crate::passes::transformations::alignment;
use crate::passes::variant::{Precondition, Variant};

/// Builds the arithmetic from a physical thread to its place in the box. Every result has 32 bits.
pub struct Placement<'a, 'm> {
    builder: &'a Builder<'m>,
    mapping: &'a Mapping,
    gpu: &'static Gpu,
}

impl<'a, 'm> Placement<'a, 'm> {
    pub fn new(builder: &'a Builder<'m>, mapping: &'a Mapping) -> Self {
        Self { builder, mapping, gpu: Gpu::of(builder.module()).expect("the GPU is known") }
    }

    /// The block's first coordinate. It may be before the box's.
    pub fn corner(&self, dimension: Dimension) -> Value<'m> {
        let block = self.gpu.block_index(self.builder, Axis::ALL[self.faster_than(dimension).count()]);
        let first = Marker::First(dimension.axis).read(self.builder);
        let origin = self.with_number(Opcode::And, first, dimension.alignment().wrapping_neg());
        self.sum(origin, self.with_number(Opcode::Mul, block, dimension.span()))
    }

    /// The thread's place among those of its block. A helper has the place of some other thread.
    pub fn position(&self, dimension: Dimension) -> Value<'m> {
        let faster = self.faster_than(dimension).map(|other| other.threads).product();
        let row = self.with_number(Opcode::UDiv, self.gpu.thread_index(self.builder, Axis::X), faster);
        self.with_number(Opcode::URem, row, dimension.threads)
    }

    /// The coordinate of one of the thread's items.
    pub fn coordinate(&self, dimension: Dimension, item: u32) -> Value<'m> {
        let between_threads = if dimension.layout == Layout::Strided { 1 } else { dimension.items };
        let first =
            self.sum(self.corner(dimension), self.with_number(Opcode::Mul, self.position(dimension), between_threads));
        self.sum(first, self.builder.context().i32(item * dimension.between_items()))
    }

    fn faster_than(&self, dimension: Dimension) -> impl Iterator<Item = &Dimension> {
        self.mapping.dimensions.iter().take_while(move |other| other.axis != dimension.axis)
    }

    fn sum(&self, left: Value<'m>, right: Value<'m>) -> Value<'m> {
        self.without_wrapping(self.builder.binary(Opcode::Add, left, right))
    }

    fn with_number(&self, opcode: Opcode, value: Value<'m>, number: u32) -> Value<'m> {
        let result = self.builder.binary(opcode, value, self.builder.context().i32(number));
        if opcode == Opcode::Mul { self.without_wrapping(result) } else { result }
    }

    /// No coordinate of a block that is launched needs more than 31 bits.
    fn without_wrapping(&self, result: Value<'m>) -> Value<'m> {
        result.as_instruction().inspect(|result| result.promise_no_signed_wrap());
        result
    }
}

/// Replaces the markers that are left, takes the mapping's arguments, and tells LLVM of its preconditions.
pub fn place(device: &mut Module, clone: &str, variant: &Variant, mapping: &Mapping) {
    let arguments = mapping.arguments();
    device.append_parameters(clone, &vec![32; arguments.len()]);
    let tree = CallTree::named(device, clone);
    let (kernel, gpu) = (tree.kernel(), Gpu::of(device).expect("the GPU is known"));
    let (builder, context) = (after_slots(device, kernel), device.context());
    let added = kernel.parameters().skip(kernel.parameter_count() - arguments.len());
    let passed = Vec::from_iter(added.zip(&arguments).map(|(parameter, argument)| match argument.as_constant() {
        Some(number) => context.i32(number as u32),
        None => builder.binary(Opcode::And, *parameter, context.i32(i32::MAX as u32)),
    }));
    let (ends, sizes) = passed.split_at(2 * mapping.space.sides.len());

    for &dimension in &mapping.dimensions {
        let coordinate = Placement::new(&builder, mapping).coordinate(dimension, 0);
        let reads = Marker::all_in(kernel).into_iter().filter(|found| found.1 == Marker::Index(dimension.axis));
        reads.for_each(|(read, _)| read.replace_uses_with(coordinate));
    }
    for (read, marker) in Marker::all_in(kernel) {
        match marker {
            Marker::First(axis) => read.replace_uses_with(ends[2 * axis as usize]),
            Marker::End(axis) => read.replace_uses_with(ends[2 * axis as usize + 1]),
            Marker::Index(_) => {}
        }
        device.erase(read);
    }
    for read in Vec::from_iter(kernel.instructions()) {
        if let Some(at) = mapping.space.sizes.iter().position(|&size| tree.input(*read) == Some(size)) {
            read.replace_uses_with(device.before(read).reinterpret(sizes[at], read.ty()));
        }
    }

    tell_preconditions(&tree, mapping);
    gpu.allow_every_index(kernel);
    variant.launched_threads().inspect(|&threads| gpu.set_bounds(kernel, threads, mapping.resident_blocks));
}

fn tell_preconditions(tree: &CallTree<'_>, mapping: &Mapping) {
    alignment::mark_buffers(tree, |buffer| mapping.preconditions.contains(&Precondition::Aligned(buffer)));
    let (module, kernel) = (tree.module, tree.kernel());
    for number in
        Vec::from_iter(kernel.parameters().map(|own| own.value()).chain(kernel.instructions().map(|found| *found)))
    {
        let factors = mapping.preconditions.iter().filter_map(|precondition| match *precondition {
            Precondition::Multiple(input, factor) if tree.input(number) == Some(input) => Some(factor),
            _ => None,
        });
        if let Some(factor) = factors.max().filter(|_| number.ty().integer_bits().is_some()) {
            let builder =
                number.as_instruction().map_or_else(|| after_slots(module, kernel), |load| module.after(load));
            let uses = number.uses();
            let rounded = builder.binary(Opcode::And, number, number.ty().constant(u64::from(factor).wrapping_neg()));
            for (user, index) in uses.iter().filter_map(|at| Some((at.user.as_instruction()?, at.index))) {
                user.set_operand(index, rounded);
            }
        }
    }
}

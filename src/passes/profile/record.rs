//! Makes a program record what its launches pass, by calling `runtime/profile.c` before each.

use std::fmt::Write;

use super::names::{KernelKey, column_name};
use crate::analysis::kernel::Summary;
use crate::llvm::{Module, Opcode};
use crate::offload::{self, Input, Kernel, Launch};
use crate::passes::report::list;
use crate::passes::{Pass, Remark};

/// The run-time support keeps a set of columns in 64 bits.
const MAX_COLUMNS: usize = 64;

/// The kernels of one host module that record their launches.
#[derive(Default)]
pub(in crate::passes) struct Recorder {
    /// A line for each.
    headings: String,
    count: u32,
}

impl Recorder {
    /// Records the numbers that a kernel reads, at each of its launches.
    pub fn add<'m>(&mut self, host: &'m Module, kernel: &Kernel<'m>, summary: &Summary) -> Remark {
        let columns = columns(kernel, summary);
        let KernelKey { name, signature } = KernelKey::of(kernel);
        let names: String = columns.iter().map(|&input| format!(" {}", column_name(input))).collect();
        writeln!(self.headings, "kernel {name} {signature}{names}").expect("a string can be written to");
        kernel.launches.iter().for_each(|launch| record(host, launch, self.count, &columns, summary));
        self.count += 1;

        let described = columns.iter().map(|&input| kernel.launches[0].describe(input));
        Remark::applied(
            Pass::Profile,
            format!("records {}", list(["its launches".into()].into_iter().chain(described))),
        )
    }

    pub fn finish(self, host: &Module) {
        if self.count > 0 {
            offload::define_for_support(host, "profile_headings", host.context().c_string(&self.headings));
        }
    }
}

/// If there are too many numbers, those that the kernel could gain from come first.
fn columns(kernel: &Kernel<'_>, summary: &Summary) -> Vec<Input> {
    let is_passed = |&input: &Input| kernel.launches.iter().all(|launch| launch.source(input).is_some());
    let mut columns: Vec<_> = summary.numbers.keys().copied().filter(is_passed).collect();
    columns.sort_by_key(|input| !summary.opportunities.iter().any(|found| found.inputs.contains(input)));
    columns.truncate(MAX_COLUMNS);
    columns.sort();
    columns
}

fn record<'m>(host: &'m Module, launch: &Launch<'m>, kernel: u32, columns: &[Input], summary: &Summary) {
    let (builder, context) = (host.before(*launch.call), host.context());
    let (word, mut values, mut known) = (context.integer(64), Vec::new(), context.i64(0));
    for (index, &input) in columns.iter().enumerate() {
        let ty = context.integer(summary.bits_of(input));
        let (value, is_known) = launch.observe(&builder, input, ty, !summary.is_for_gpu);
        values.push(builder.reinterpret(value, word));
        known = builder.binary(Opcode::Or, known, builder.select(is_known, context.i64(1 << index), word.zero()));
    }
    let arguments =
        [context.i32(kernel), context.i32(columns.len() as u32), builder.array_on_stack(word, values), known];
    builder.call(&offload::support_name("profile_record"), context.void(), &arguments);
}

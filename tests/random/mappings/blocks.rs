//! Blocks whose threads work together, through shared memory, barriers and shuffles.

use super::arrays::Coordinate;
use super::{Kernel, atomics};
use crate::kernels::types::Type;

/// What each phase knows. A phase changes `value`, and leaves no access to shared memory that a later one could race with.
struct Team {
    threads: i128,
    /// The same as C++, which need not be a constant.
    size: String,
    /// The block's number, among all that are launched.
    block: Coordinate,
}

pub fn cooperate(kernel: &mut Kernel<'_>) {
    let [across, down] = kernel.random.pick(&[[256, 1], [128, 1], [64, 1], [32, 1], [96, 1], [37, 1], [16, 8], [8, 5]]);
    let (ty, threads) = (kernel.index, across * down);
    let count = kernel.extent("count", 19 * threads.min(128));
    let blocks = format!("blocks_for({count}, {threads}, {})", kernel.random.pick(&[0, 0, 0, 2, -1]));
    kernel.set_threads(0, across);
    kernel.set_threads(1, down);
    let (block, rows) = match kernel.random.below(6) {
        0 => ("blockIdx.y * gridDim.x + blockIdx.x", 3),
        _ => ("blockIdx.x", 1),
    };
    kernel.shape[0] = [format!("blocks_for({blocks}, {rows}, 0)"), rows.to_string(), "1".into()];
    let thread = if down == 1 { "threadIdx.x" } else { "thread_in_block()" };
    let size = if down == 1 && kernel.random.one_in(2) { format!("{ty}(blockDim.x)") } else { threads.to_string() };
    kernel.line(format!("{ty} thread = {thread}, block = {block}, x = block * {size} + thread;"));
    match kernel.random.below(8) {
        0 => kernel.line(format!("if (block * {size} >= {count}) return;")),
        1 => kernel.line("if (block % 3 == 1) return;"),
        _ => {}
    }

    kernel.point = vec![Coordinate::new("x", &count)];
    let point = kernel.point.clone();
    let operands = kernel.operands(&point, 1);
    let term = kernel.term(&operands);
    kernel.line(format!("{} value = x < {count} ? {term} : 0;", kernel.number));
    let team = Team { threads, size, block: Coordinate::new("block", format!("{} * {rows}", kernel.shape[0][0])) };
    for _ in 0..kernel.random.pick(&[1, 1, 2, 3]) {
        kernel.random.pick(&[tree, tree, exchange, scan, shuffles, tiles, histogram, through_global_memory])(
            kernel, &team,
        );
    }
    match kernel.random.below(4) {
        0 => {
            let total = kernel.array("total", Type::Unsigned(32), &[], true).own();
            kernel.line(format!("if (thread == 0) atomic_add(&{total}, bits_of(value));"));
        }
        1 => {
            let own = kernel.output(&[team.block]).own();
            kernel.line(format!("if (thread == 0) {own} = value;"));
        }
        _ => kernel.within(format!("if (x < {count})"), |kernel| {
            let own = kernel.output(&point).own();
            kernel.line(format!("{own} = value;"));
            kernel.random.one_in(3).then(|| atomics::update(kernel, &[]));
        }),
    }
}

/// Declares shared memory with each thread's value in it. Only one array may be sized at the launch.
fn share(kernel: &mut Kernel<'_>, team: &Team) -> String {
    let (ty, name) = (kernel.number, kernel.name("shared"));
    if kernel.random.one_in(8) && !kernel.body.contains("pool") {
        kernel.line(format!("auto *{name} = ({ty} *)pool;"));
    } else {
        kernel.line(format!("__shared__ {ty} {name}[{}];", team.threads));
    }
    kernel.line(format!("{name}[thread] = value;\n__syncthreads();"));
    name
}

fn tree(kernel: &mut Kernel<'_>, team: &Team) {
    let (ty, shared, size) = (kernel.index, share(kernel, team), &team.size);
    let add = format!("{shared}[thread] += {shared}[thread + stride];\n__syncthreads();");
    kernel.line(match team.threads.count_ones() {
        1 => format!("for ({ty} stride = {size} / 2; stride > 0; stride /= 2) {{\nif (thread < stride) {add}\n}}"),
        _ => format!(
            "for ({ty} stride = 1; stride < {size}; stride *= 2) {{\n\
             if (thread % (2 * stride) == 0 && thread + stride < {size}) {add}\n}}"
        ),
    });
    kernel.line(format!("value += {shared}[0];"));
}

/// The number of rounds may differ from block to block.
fn exchange(kernel: &mut Kernel<'_>, team: &Team) {
    let (shared, size) = (share(kernel, team), &team.size);
    let other = kernel.random.pick(&[format!("{size} - 1 - thread"), format!("(thread + 5) % {size}")]);
    let value = kernel.term(&["value".into(), format!("{shared}[{other}]")]);
    let rounds = kernel.random.pick(&["1", "3", "block % 3"]);
    kernel.within(format!("for (int round = 0; round < {rounds}; round++)"), |kernel| {
        kernel.line(format!("value = {value};\n__syncthreads();\n{shared}[thread] = value;\n__syncthreads();"));
    });
}

fn scan(kernel: &mut Kernel<'_>, team: &Team) {
    let (ty, shared) = (kernel.index, share(kernel, team));
    kernel.within(format!("for ({ty} step = 1; step < {}; step *= 2)", team.size), |kernel| {
        kernel.line(format!("if (thread >= step) value += {shared}[thread - step];"));
        kernel.line(format!("__syncthreads();\n{shared}[thread] = value;\n__syncthreads();"));
    });
}

fn shuffles(kernel: &mut Kernel<'_>, _: &Team) {
    let text = kernel.random.pick(&[
        "for (int step = 16; step > 0; step /= 2) value += shuffle(bits_of(value), thread % WARP ^ step) % 5;",
        "value += shuffle(bits_of(value), 0) % 5;",
        "value += votes(bits_of(value) % 3 == 0) % 7;",
    ]);
    kernel.line(text);
}

/// Each thread goes through all of an array, which the block loads a tile at a time.
fn tiles(kernel: &mut Kernel<'_>, team: &Team) {
    let (ty, shared, size) = (kernel.index, share(kernel, team), &team.size);
    let length = kernel.extent("length", 60);
    let source = kernel.load(&[Coordinate::new("start + thread", &length)]);
    let term = kernel.term(&[format!("{shared}[k]"), "thread % 5".into()]);
    let step = kernel.random.pick(&["16", size]);
    kernel.within(format!("for ({ty} start = 0; start < {length}; start += {step})"), |kernel| {
        kernel.line(format!("if (thread < {step} && start + thread < {length}) {shared}[thread] = {source};"));
        kernel.line(format!("__syncthreads();\nfor ({ty} k = 0; k < {step} && start + k < {length}; k++)"));
        kernel.line(format!("value += {term};\n__syncthreads();"));
    });
}

/// A barrier also orders a block's accesses to its own part of an array, atomic or not.
fn through_global_memory(kernel: &mut Kernel<'_>, team: &Team) {
    let slot = Coordinate::new("thread", team.threads.to_string());
    let slots = kernel.array("slots", Type::Unsigned(32), &[team.block.clone(), slot], true);
    let [own, few, other] =
        ["thread", "thread % 4", &format!("{} - 1 - thread", team.size)].map(|at| slots.with("thread", at));
    let (write, read) = match kernel.random.one_in(2) {
        true => (format!("{own} = bits_of(value)"), other),
        false => (format!("atomic_add(&{few}, bits_of(value))"), few),
    };
    kernel.line(format!("{write};\n__syncthreads();\nvalue += {read} % 9;"));
}

fn histogram(kernel: &mut Kernel<'_>, _: &Team) {
    let bins = kernel.name("bins");
    let totals = kernel.array("totals", Type::Unsigned(32), &[Coordinate::new("thread", "16")], true).own();
    kernel.line(format!("__shared__ u32 {bins}[16];\nif (thread < 16) {bins}[thread] = 0;\n__syncthreads();"));
    kernel.line(format!("atomic_add(&{bins}[bits_of(value) % 16], 1);\n__syncthreads();"));
    kernel.line(format!("if (thread < 16) atomic_add(&{totals}, {bins}[thread]);"));
}

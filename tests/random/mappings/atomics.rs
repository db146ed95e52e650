//! Atomics whose outcome does not depend on their order. Each array sees one operation.

use super::arrays::Coordinate;
use super::{Kernel, points};
use crate::kernels::types::Type;

const OPERATIONS: &[&str] = &["add", "add", "add", "add", "sub", "min", "max", "and", "or", "xor"];

pub fn tally(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick::<&[i128]>(&[&[2_600], &[700], &[70, 30], &[20, 9, 5]]);
    kernel.open_space(most, true);
    for _ in 0..kernel.random.between(1, 3) {
        match kernel.random.below(12) {
            0 => points::map(kernel),
            1 | 2 => {
                let (ty, k, steps) = (kernel.index, kernel.name("k"), kernel.extent("steps", 8));
                let header = format!("for ({ty} {k} = 0; {k} < {steps}; {k}++)");
                kernel.within(header, |kernel| update(kernel, &[Coordinate::new(k, steps)]));
            }
            _ => update(kernel, &[]),
        }
    }
}

/// Writes one atomic, in the loops that have these counters.
pub fn update(kernel: &mut Kernel<'_>, counters: &[Coordinate]) {
    let place = [&kernel.point[..], counters].concat();
    let ty = kernel.random.pick(&[Type::Unsigned(32), Type::Unsigned(32), Type::Signed(32), Type::Unsigned(64)]);
    let values = Type::integer(kernel.random);
    let value = kernel.array("values", values, &place, false).own();
    let bin = |bins: String| vec![Coordinate::new(format!("u32({value}) % {bins}"), bins)];
    let slot = match kernel.random.below(8) {
        0..=2 => Vec::new(),
        3..=5 => bin(kernel.small("bins", &[1, 2, 8, 8, 100, 256, 5_000])),
        6 => vec![kernel.random.pick(&place)],
        _ => vec![Coordinate::new(format!("{} / 5", place[0].text), place[0].extent.clone())],
    };
    let operand = kernel.random.pick(&["1", &value, &value, &format!("{value} & 1"), "-3"]).to_owned();
    let mut text = match kernel.twist(20) {
        // Whole numbers add up exactly.
        0 => format!("atomicAdd(&{}, 1.f);", kernel.array("weights", Type::Float(32), &slot, true).own()),
        // The same tickets are given out in any order.
        1 => {
            let counter = kernel.array("counter", Type::Unsigned(32), &[], true).own();
            let taken = kernel.array("taken", Type::Unsigned(32), &[], true).own();
            format!("atomic_xor(&{taken}, scrambled(atomic_add(&{counter}, 1)));")
        }
        // A thread sees its own atomics.
        2 if !kernel.has_copies => {
            let (point, operation) = (kernel.point.clone(), kernel.random.pick(OPERATIONS));
            let [own, seen] = ["totals", "seen"].map(|stem| kernel.array(stem, ty, &point, true).own());
            format!("atomic_{operation}(&{own}, {operand}), {seen} ^= {own};")
        }
        3 | 4 => {
            let (totals, operation) = (kernel.array("totals", ty, &slot, true), kernel.random.pick(OPERATIONS));
            let first = totals.at(|_, _| "0".into());
            format!("atomic_{operation}(&{}, {operand}), atomic_{operation}(&{first}, 5);", totals.own())
        }
        _ => {
            let totals = kernel.array("totals", ty, &slot, true).own();
            format!("atomic_{}(&{totals}, {operand});", kernel.random.pick(OPERATIONS))
        }
    };
    if kernel.random.one_in(3) {
        text = format!("if ({}) {text}", kernel.test_of_data(&place));
    }
    kernel.line(text);
}

//! Kernels with serial loops in each thread: alone, in products, and within other loops.

use std::slice;

use super::arrays::Coordinate;
use super::points::{self, store};
use super::turn::Turn;
use super::{Kernel, atomics, rows};

/// A few threads with long loops.
pub fn along_rows(kernel: &mut Kernel<'_>) {
    kernel.open_space(&[100], false);
    let steps = kernel.extent("steps", 200);
    rows::any_loop(kernel, &steps);
}

/// Shorter loops, in more dimensions and beside other work.
pub fn anywhere(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick::<&[i128]>(&[&[300], &[70], &[36, 10], &[12, 5, 4]]);
    kernel.open_space(most, false);
    let steps = kernel.extent("steps", 70);
    for _ in 0..2 {
        match kernel.random.below(6) {
            0 => points::map(kernel),
            1 => atomics::update(kernel, &[]),
            _ => rows::any_loop(kernel, &steps),
        }
    }
}

/// A sum whose loads each depend on only one of two coordinates.
pub fn product(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick::<&[i128]>(&[&[70, 70], &[70, 70], &[132, 20], &[36, 36, 2]]);
    kernel.open_space(most, false);
    let (point, depth) = (kernel.point.clone(), kernel.extent("depth", 24));
    let (turn, output) = (Turn::new(kernel, &depth), kernel.output(&point));
    let (batch, own) = point.split_at(point.len() - 2);
    let mut operands = Vec::from_iter(own.iter().map(|coordinate| {
        let mut place = [coordinate.clone(), turn.counter.clone()];
        place.rotate_left(kernel.random.below(2));
        kernel.load(&[batch, &place].concat())
    }));
    if kernel.twist(3) == 0 {
        operands.push(kernel.operand(&[&point[..], slice::from_ref(&turn.counter)].concat()));
    }
    let total = if kernel.random.one_in(3) { output.own() } else { kernel.variable("sum", "0") };
    turn.write(kernel, |kernel| {
        let term = kernel.term(&operands);
        kernel.add_to(&total, &term);
    });
    if total != output.own() {
        store(kernel, &output, &total);
    }
}

/// A loop whose turns each have a loop, and may be independent.
pub fn nested(kernel: &mut Kernel<'_>) {
    let most = kernel.random.pick::<&[i128]>(&[&[44], &[44], &[44], &[12, 4]]);
    kernel.open_space(most, false);
    let steps = kernel.extent("steps", 20);
    if most.len() == 1 && kernel.random.one_in(2) {
        return triangle(kernel, &steps);
    }
    let rounds = kernel.extent("rounds", 28);
    let (outer, carry) = (Turn::new(kernel, &rounds), kernel.variable("carry", "0"));
    let (point, output) = (kernel.point.clone(), kernel.output(&outer.place));
    outer.write(kernel, |kernel| {
        let sum = sum_over_pair(kernel, [point[0].clone(), outer.counter.clone()], &steps);
        let is_carried = kernel.random.one_in(5);
        kernel.line(format!("{carry} {} {sum};", if is_carried { "+=" } else { "=" }));
        store(kernel, &output, &carry);
    });
}

/// Each pair of columns belongs to the thread of the first, which may store its result on both sides of the diagonal.
fn triangle(kernel: &mut Kernel<'_>, steps: &str) {
    let (ty, first) = (kernel.index, kernel.point[0].clone());
    let (second, Coordinate { text: x, extent }) = (Coordinate::new("other", &first.extent), first.clone());
    let output = kernel.output(&[first.clone(), second.clone()]);
    let mirrored = output.at(|_, own| if own.text == x { "other".into() } else { x.clone() });
    let start = kernel.random.pick(&["", " + 1"]);
    if kernel.random.one_in(3) {
        kernel.line(format!("{} = 1;", output.with("other", &x)));
    }
    kernel.within(format!("for ({ty} other = {x}{start}; other < {extent}; other++)"), |kernel| {
        let mut sum = sum_over_pair(kernel, [first, second], steps);
        if !start.is_empty() && kernel.random.one_in(5) {
            sum = format!("{sum} + {}({})", kernel.number, output.with("other", "other - 1"));
        }
        store(kernel, &output, &sum);
        if !kernel.random.one_in(3) {
            kernel.line(format!("{mirrored} = {};", output.own()));
        }
    });
}

fn sum_over_pair(kernel: &mut Kernel<'_>, pair: [Coordinate; 2], steps: &str) -> String {
    let (turn, sum) = (Turn::new(kernel, steps), kernel.variable("sum", "0"));
    let is_by_rows = kernel.random.below(2);
    let operands = pair.map(|coordinate| {
        let mut place = [turn.counter.clone(), coordinate];
        place.rotate_left(is_by_rows);
        kernel.load(&place)
    });
    turn.write(kernel, |kernel| {
        let term = kernel.term(&operands);
        kernel.line(format!("{sum} += {term};"));
    });
    sum
}

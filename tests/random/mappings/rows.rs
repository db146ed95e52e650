//! What a loop does along a thread's own row or column: sums, recurrences, and updates in place.

use super::Kernel;
use super::arrays::Coordinate;
use super::points::store;
use super::turn::Turn;
use crate::kernels::types::Type;

pub fn any_loop(kernel: &mut Kernel<'_>, steps: &str) {
    let write = kernel.random.pick(&[stored_sum, stored_sum, normalise, recurrence, along_row, carried, entangled]);
    let turn = Turn::new(kernel, steps);
    write(kernel, &turn);
}

/// Adds up the loop's terms, or finds the largest, and returns the variable that has the result.
fn sum(kernel: &mut Kernel<'_>, turn: &Turn) -> String {
    let start = if kernel.random.one_in(4) { kernel.load(&kernel.point.clone()) } else { "0".into() };
    let (sum, k) = (kernel.variable("sum", &start), &turn.counter.text);
    match kernel.random.below(8) {
        0 => {
            let best = kernel.variable("best", "0");
            turn.write(kernel, |kernel| {
                let term = turn.term(kernel);
                let term = kernel.variable("term", &term);
                kernel.line(format!("if ({term} > {best}) {best} = {term}, {sum} = {k};"));
            });
        }
        1 if turn.is_in_order => {
            let (row, cursor) = (kernel.input(&turn.place), kernel.name("cursor"));
            let element = if row.is_contiguous_in(k) {
                kernel.line(format!("const auto *{cursor} = &{};", row.with(k, "0")));
                format!("*{cursor}++")
            } else {
                row.own()
            };
            turn.write(kernel, |kernel| kernel.line(format!("{sum} += {}({element});", kernel.number)));
        }
        _ => turn.write(kernel, |kernel| {
            let term = turn.term(kernel);
            kernel.line(format!("{sum} += {term};"));
        }),
    }
    sum
}

fn stored_sum(kernel: &mut Kernel<'_>, turn: &Turn) {
    let output = kernel.output(&kernel.point.clone());
    if kernel.random.one_in(3) {
        turn.write(kernel, |kernel| {
            let term = turn.term(kernel);
            kernel.add_to(&output.own(), &term);
        });
    } else {
        let sum = sum(kernel, turn);
        store(kernel, &output, &sum);
    }
}

/// A second loop uses the first one's result.
fn normalise(kernel: &mut Kernel<'_>, turn: &Turn) {
    let (sum, output) = (sum(kernel, turn), kernel.output(&turn.place));
    turn.write(kernel, |kernel| {
        let operands = [turn.term(kernel), sum];
        let value = kernel.term(&operands);
        store(kernel, &output, &value);
    });
}

fn recurrence(kernel: &mut Kernel<'_>, turn: &Turn) {
    let (level, output) = (kernel.variable("level", "1"), kernel.output(&turn.place));
    turn.write(kernel, |kernel| {
        let inflow = if kernel.random.one_in(3) { kernel.twin_of(&output).own() } else { turn.term(kernel) };
        kernel.line(format!("{level} = {level} / 2 + {}({inflow});", kernel.number));
        store(kernel, &output, &level);
    });
    if kernel.random.one_in(3) {
        let last = kernel.output(&kernel.point.clone());
        store(kernel, &last, &level);
    }
}

/// Turns that are independent, unless two buffers overlap.
fn along_row(kernel: &mut Kernel<'_>, turn: &Turn) {
    let output = kernel.output(&turn.place);
    turn.write(kernel, |kernel| {
        let mut operands = vec![turn.term(kernel)];
        operands.extend(kernel.random.one_in(2).then(|| kernel.twin_of(&output).own()));
        let value = kernel.term(&operands);
        store(kernel, &output, &value);
    });
}

/// Each turn reads what another writes, some turns before or after it.
fn carried(kernel: &mut Kernel<'_>, turn: &Turn) {
    let (distance, k) = (kernel.small("distance", &[0, 1, 1, 2, 5, 16, 33, 70]), &turn.counter.text);
    let longer = |own: &Coordinate| match &own.text == k {
        true => Coordinate::new(k, format!("({} + {distance})", own.extent)),
        false => own.clone(),
    };
    let row = kernel.output(&Vec::from_iter(turn.place.iter().map(longer)));
    let mut elements = [row.own(), row.with(k, &format!("{k} + {distance}"))];
    kernel.random.shuffle(&mut elements);
    turn.write(kernel, |kernel| {
        let (term, [read, written]) = (turn.term(kernel), elements);
        kernel.line(format!("{written} = {}({read}) / 2 + {term};", kernel.number));
    });
}

/// Reads and writes one row at other places than the counter: before a loop, in it, after it, and in a second loop.
fn entangled(kernel: &mut Kernel<'_>, turn: &Turn) {
    let (row, Coordinate { text: k, extent }) = (kernel.output(&turn.place), &turn.counter);
    let chance = kernel.array("places", Type::Unsigned(8), &turn.place, false).own();
    let ends = ["0".into(), format!("({extent} - 1)"), format!("{extent} / 2")];
    let moving =
        [k.clone(), k.clone(), format!("({extent} - 1 - {k})"), format!("{k} / 2"), format!("{chance} % {extent}")];
    let anywhere = [&moving[..], &moving[..2], &ends[..2]].concat();
    let element = |kernel: &mut Kernel<'_>, places: &[String]| row.with(k, &kernel.random.pick(places));

    kernel.within(format!("if ({extent} > 0)"), |kernel| {
        let first = element(kernel, &ends);
        let kept = kernel.variable("kept", &first);
        for _ in 0..kernel.random.pick(&[1, 1, 2]) {
            if kernel.random.one_in(3) {
                let end = element(kernel, &ends);
                kernel.add_to(&end, "1");
            }
            turn.write(kernel, |kernel| {
                let other = if kernel.random.one_in(3) { kept.clone() } else { element(kernel, &anywhere) };
                let (term, written) = (turn.term(kernel), element(kernel, &anywhere));
                kernel.line(format!("{written} = {}({other}) / 2 + {term};", kernel.number));
            });
        }
        if kernel.random.one_in(3) {
            let [written, read] = [0; 2].map(|_| element(kernel, &ends));
            kernel.add_to(&written, &format!("{}({read})", kernel.number));
        }
    });
}

//! Serial loops in each thread: sums, recurrences, updates in place, products, and loops round those.

use super::arrays::Coordinate;
use super::points::{self, store};
use super::{Kernel, atomics};
use crate::kernels::types::Type;

/// A few threads with long loops.
pub fn along_rows(kernel: &mut Kernel<'_>) {
    kernel.open_space(&[100], false);
    let steps = kernel.extent("steps", 200);
    any_loop(kernel, &steps);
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
            _ => any_loop(kernel, &steps),
        }
    }
}

fn any_loop(kernel: &mut Kernel<'_>, steps: &str) {
    let write = kernel.random.pick(&[stored_sum, stored_sum, normalise, recurrence, along_row, carried]);
    let turn = Turn::new(kernel, steps);
    write(kernel, &turn);
}

/// A loop that has yet to be written.
struct Turn {
    counter: Coordinate,
    header: String,
    /// Whether the counter starts at zero and rises by one.
    is_plain: bool,
    /// The thread's point and the counter, in the order that they have in memory.
    place: Vec<Coordinate>,
}

impl Turn {
    fn new(kernel: &mut Kernel<'_>, steps: &str) -> Self {
        let (ty, k, own) = (kernel.index, kernel.name("k"), kernel.point[0].text.clone());
        let from = |start: &str, end: &str, step| format!("for ({ty} {k} = {start}; {k} < {end}; {k} += {step})");
        let (header, is_plain) = match kernel.random.below(20) {
            0 => (format!("for ({ty} {k} = {steps}; {k}-- > 0;)"), false),
            1 => (from("1", steps, 1), false),
            2 => (from("0", steps, kernel.random.pick(&[2, 3])), false),
            3 => (from(&format!("{own} % 9"), steps, 1), false),
            4 => (from("0", &format!("least<{ty}>({steps}, {own})"), 1), true),
            5 => {
                let length = kernel.array("lengths", Type::Unsigned(8), &kernel.point.clone(), false).own();
                (from("0", &format!("least<{ty}>({steps}, {length})"), 1), true)
            }
            _ => (from("0", steps, 1), true),
        };
        let counter = Coordinate::new(k, steps);
        let mut place = kernel.point.clone();
        place.insert(if kernel.random.one_in(3) { 0 } else { place.len() }, counter.clone());
        Self { counter, header, is_plain, place }
    }

    /// Writes the loop. Some turns may be skipped, and the loop may end early.
    fn write(&self, kernel: &mut Kernel<'_>, inside: impl FnOnce(&mut Kernel<'_>)) {
        kernel.within(&self.header, |kernel| {
            if kernel.random.one_in(10) {
                let place = if kernel.random.one_in(2) { &self.place[..] } else { &[self.counter.clone()] };
                let (test, jump) = (kernel.test_of_data(place), kernel.random.pick(&["continue", "continue", "break"]));
                kernel.line(format!("if (!({test})) {jump};"));
            }
            inside(kernel);
            if kernel.random.one_in(20) {
                atomics::update(kernel, &[self.counter.clone()]);
            }
        });
    }

    /// The part of a turn that does not depend on the turn before.
    fn term(&self, kernel: &mut Kernel<'_>) -> String {
        let mut operands = kernel.operands(&self.place, 1);
        if kernel.random.one_in(2) {
            operands.push(kernel.load(&[self.counter.clone()]));
        }
        if kernel.random.one_in(3) { kernel.costly_term(&operands) } else { kernel.term(&operands) }
    }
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
        1 if turn.is_plain => {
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

/// The total may be of a signed type, in which the sum could overflow.
fn add_to(kernel: &mut Kernel<'_>, total: &str, term: &str) {
    kernel.line(format!("{total} = {}({total}) + {term};", kernel.number));
}

fn stored_sum(kernel: &mut Kernel<'_>, turn: &Turn) {
    let output = kernel.output(&kernel.point.clone());
    if kernel.random.one_in(3) {
        turn.write(kernel, |kernel| {
            let term = turn.term(kernel);
            add_to(kernel, &output.own(), &term);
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
    if kernel.random.one_in(4) {
        operands.push(kernel.operand(&turn.place));
    }
    let total = if kernel.random.one_in(3) { output.own() } else { kernel.variable("sum", "0") };
    turn.write(kernel, |kernel| {
        let term = kernel.term(&operands);
        add_to(kernel, &total, &term);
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

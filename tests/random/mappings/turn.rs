//! The forms of a counted loop.

use std::slice;

use super::arrays::Coordinate;
use super::{Kernel, atomics};
use crate::kernels::types::Type;

/// A loop that has yet to be written.
pub struct Turn {
    pub counter: Coordinate,
    header: String,
    /// Whether the counter starts at zero and rises by one.
    pub is_in_order: bool,
    /// The thread's point and the counter, in the order that they have in memory.
    pub place: Vec<Coordinate>,
}

impl Turn {
    /// There are fewer than 256 `steps`.
    pub fn new(kernel: &mut Kernel<'_>, steps: &str) -> Self {
        let (ty, k, own) = (kernel.index, kernel.name("k"), kernel.point[0].text.clone());
        let from = |start: &str, end: &str, step| format!("for ({ty} {k} = {start}; {k} < {end}; {k} += {step})");
        let (header, is_in_order) = match kernel.twist(20) {
            0 => (format!("for ({ty} {k} = {steps}; {k}-- > 0;)"), false),
            1 => (from("1", steps, 1), false),
            2 => (from("0", steps, kernel.random.pick(&[2, 3])), false),
            3 => (from(&format!("{own} % 9"), steps, 1), false),
            4 => (from("0", &format!("least<{ty}>({steps}, {own})"), 1), true),
            5 => {
                let length = kernel.array("lengths", Type::Unsigned(8), &kernel.point.clone(), false).own();
                (from("0", &format!("least<{ty}>({steps}, {length})"), 1), true)
            }
            6 => (format!("for (u8 {k} = 0; {k} < {steps}; {k}++)"), true),
            7 => (format!("if ({steps} >= 0) for ({ty} {k} = 0; {k} != {steps}; {k}++)"), true),
            8 => (format!("if ({}) {}", kernel.test_of_data(&kernel.point.clone()), from("0", steps, 1)), true),
            _ => (from("0", steps, 1), true),
        };
        let counter = Coordinate::new(k, steps);
        let mut place = kernel.point.clone();
        place.insert(if kernel.random.one_in(3) { 0 } else { place.len() }, counter.clone());
        Self { counter, header, is_in_order, place }
    }

    /// Writes the loop. Some turns may be skipped, and the loop may end early.
    pub fn write(&self, kernel: &mut Kernel<'_>, inside: impl FnOnce(&mut Kernel<'_>)) {
        kernel.within(&self.header, |kernel| {
            if kernel.twist(8) == 0 {
                let place = if kernel.random.one_in(2) { &self.place[..] } else { slice::from_ref(&self.counter) };
                let (test, jump) =
                    (kernel.test_of_data(place), kernel.random.pick(&["continue", "continue", "break", "return"]));
                kernel.line(format!("if (!({test})) {jump};"));
            }
            inside(kernel);
            if kernel.twist(16) == 0 {
                atomics::update(kernel, slice::from_ref(&self.counter));
            }
        });
    }

    /// The part of a turn that does not depend on the turn before.
    pub fn term(&self, kernel: &mut Kernel<'_>) -> String {
        let mut operands = kernel.operands(&self.place, 1);
        if kernel.random.one_in(2) {
            operands.push(kernel.load(slice::from_ref(&self.counter)));
        }
        if kernel.random.one_in(3) { kernel.costly_term(&operands) } else { kernel.term(&operands) }
    }
}

//! Arithmetic that is defined for any operands.

use super::Kernel;
use super::arrays::Coordinate;
use crate::kernels::types::Type;

/// `A` and `B` stand for the operands, and `T` for their type.
const OF_FLOATS: &[&str] =
    &["(A + B)", "(A - B)", "(A * B)", "(A * B)", "(A + T(0.3) * B)", "least(A, B)", "(A > 0 ? B : T(0.5))"];
const OF_INTEGERS: &[&str] = &[
    "(A + B)",
    "(A - B)",
    "(A * B)",
    "(A ^ B)",
    "(A * B >> 4)",
    "least(A, B)",
    "(A / (B | 1))",
    "(i32(A) < 9 ? B : 3)",
];
const COSTLY_OF_FLOATS: &[&str] = &[
    "T(expf(-magnitude(f32(A))))",
    "T(rsqrtf(magnitude(f32(A)) + 1))",
    "T(tanhf(f32(A)))",
    "(1 / (2 + magnitude(A)))",
];
const COSTLY_OF_INTEGERS: &[&str] = &["scrambled(A)", "(1000003 % (A | 1))", "scrambled(scrambled(A))"];

impl Kernel<'_> {
    /// An expression that uses each operand, of which there is at least one.
    pub fn term(&mut self, operands: &[String]) -> String {
        if let [only] = operands {
            return format!("{}({only})", self.number);
        }
        let (first, second) = operands.split_at(1 + self.random.below(operands.len() - 1));
        let (first, second) = (self.term(first), self.term(second));
        self.fill_in([OF_FLOATS, OF_INTEGERS], &first, &second)
    }

    /// The same with enough work to be worth another thread's time.
    pub fn costly_term(&mut self, operands: &[String]) -> String {
        let term = self.term(operands);
        let operand = self.variable("operand", &term);
        let [first, second] = [0; 2].map(|_| self.fill_in([COSTLY_OF_FLOATS, COSTLY_OF_INTEGERS], &operand, ""));
        format!("({first} * {second})")
    }

    /// A test of the data that passes about half of the time.
    pub fn test_of_data(&mut self, coordinates: &[Coordinate]) -> String {
        let flags = self.array("flags", Type::Unsigned(8), coordinates, false);
        format!("{} % {} != 0", flags.own(), self.random.pick(&[2, 2, 3, 16]))
    }

    pub fn load(&mut self, coordinates: &[Coordinate]) -> String {
        self.input(coordinates).own()
    }

    /// An operand that depends on some of these coordinates, on none, or on the launch's geometry.
    pub fn operand(&mut self, coordinates: &[Coordinate]) -> String {
        let some = Vec::from_iter(coordinates.iter().filter(|_| self.random.one_in(2)).cloned());
        match self.twist(16) {
            0 | 1 => self.small("factor", &[2, 3, 45]),
            2 if !some.is_empty() => format!("{} % 7", some[0].text),
            3 if !self.has_copies => self.random.pick(&["threadIdx.x", "blockIdx.x", "blockDim.x", "gridDim.x"]).into(),
            4 => {
                let places = self.array("places", Type::Unsigned(16), coordinates, false).own();
                self.load(&[Coordinate::new(format!("{places} % 37"), "37")])
            }
            5 => {
                let (table, number) = (self.name("table"), self.number);
                let [first, second] = [0; 2].map(|_| self.load(&[]));
                self.line(format!("{number} {table}[] = {{{number}({first}), 2, {number}({second}), 5, 1}};"));
                format!("{table}[{} % 5]", coordinates[0].text)
            }
            6 => format!("called({})", self.load(coordinates)),
            7..=10 => self.load(&some),
            _ => self.load(coordinates),
        }
    }

    /// A load at all of these coordinates, and up to `most` other operands.
    pub fn operands(&mut self, coordinates: &[Coordinate], most: usize) -> Vec<String> {
        let mut operands = vec![self.load(coordinates)];
        for _ in 0..self.random.below(most + 1) {
            operands.push(self.operand(coordinates));
        }
        operands
    }

    fn fill_in(&mut self, [of_floats, of_integers]: [&[&str]; 2], first: &str, second: &str) -> String {
        let pattern = self.random.pick(if self.number.is_float() { of_floats } else { of_integers });
        let part = |letter: char| match letter {
            'A' => first.into(),
            'B' => second.into(),
            'T' => self.number.to_string(),
            other => other.to_string(),
        };
        format!("{}({})", self.number, String::from_iter(pattern.chars().map(part)))
    }
}

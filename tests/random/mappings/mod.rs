//! Writes CUDA and HIP programs with kernels in the shapes that the remapping passes look for, and near misses of those.
//!
//! They are valid by construction. [`space`] gives each thread a point of its own, and a thread writes only to [`arrays`]
//! that its whole point indexes, or through [`atomics`] that commute. [`blocks`] puts a barrier between each write and
//! its readers. Each buffer ends with the last element that any index can name, so the mock sees a stray access.
//!
//! The file's first argument decides the [`sizes`] that are not constants, and where the buffers lie.

mod arrays;
mod atomics;
mod blocks;
mod host;
mod loops;
mod points;
mod rows;
mod sizes;
mod space;
mod terms;
mod turn;

use self::arrays::{Array, Coordinate};
use self::sizes::Size;
use crate::kernels::types::{INT, Type};
use crate::source::{Batch, Random};
use crate::support::tests_path;

/// What a kernel is mainly made of. A seed's programs take these in turn.
const FAMILIES: [fn(&mut Kernel<'_>); 8] = [
    points::line,
    points::plane,
    loops::along_rows,
    loops::product,
    loops::nested,
    atomics::tally,
    blocks::cooperate,
    loops::anywhere,
];

/// A kernel that is being written.
struct Kernel<'r> {
    random: &'r mut Random,
    /// Whether it has none of the twists that make a near miss.
    is_plain: bool,
    /// The type of coordinates and counters.
    index: Type,
    /// The type of the arithmetic. Integers are unsigned, so that nothing overflows.
    number: Type,
    sizes: Vec<Size>,
    arrays: Vec<Array>,
    /// What no other thread has all of, the slowest in memory first.
    point: Vec<Coordinate>,
    /// Whether several threads have each point after all. They may then only store the same values, or count.
    has_copies: bool,
    /// The grid and then the block, along each axis, as C++ for the host.
    shape: [[String; 3]; 2],
    /// It may leave braces open.
    body: String,
    names: usize,
}

/// A C++ file with a batch's programs.
pub fn file(batch: &Batch) -> String {
    let mut text = format!("// flags: -w\n#include {:?}\n", tests_path("random/mappings/include/mappings.h"));
    for (number, mut random) in batch.programs() {
        let mut kernel = Kernel::new(&mut random);
        FAMILIES[(number - 1) % FAMILIES.len()](&mut kernel);
        text += &host::define(kernel, number);
    }
    text + &batch.main_function()
}

impl<'r> Kernel<'r> {
    fn new(random: &'r mut Random) -> Self {
        use Type::*;
        Self {
            is_plain: random.one_in(3),
            index: random.pick(&[INT, INT, INT, INT, Unsigned(32), Unsigned(64), Signed(64)]),
            number: random.pick(&[Float(32), Float(32), Float(32), Float(64), Unsigned(32), Unsigned(64)]),
            random,
            sizes: Vec::new(),
            arrays: Vec::new(),
            point: Vec::new(),
            has_copies: false,
            shape: [0; 2].map(|_| [0; 3].map(|_| "1".into())),
            body: String::new(),
            names: 0,
        }
    }

    /// Chooses among this many ways to write something, of which the last is the usual one.
    fn twist(&mut self, ways: usize) -> usize {
        if self.is_plain { ways - 1 } else { self.random.below(ways) }
    }

    /// A name that nothing else has.
    fn name(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: impl AsRef<str>) {
        self.body.extend([text.as_ref(), "\n"]);
    }

    /// Writes an assignment of a sum. The total may be of a signed type, in which the sum could overflow.
    fn add_to(&mut self, total: &str, term: &str) {
        self.line(format!("{total} = {}({total}) + {term};", self.number));
    }

    /// Writes `opening`, and then in braces what `inside` writes.
    fn within(&mut self, opening: impl AsRef<str>, inside: impl FnOnce(&mut Self)) {
        self.line(format!("{} {{", opening.as_ref()));
        inside(self);
        self.line("}");
    }

    /// Declares a variable of the arithmetic's type.
    fn variable(&mut self, stem: &str, value: &str) -> String {
        let name = self.name(stem);
        self.line(format!("{} {name} = {value};", self.number));
        name
    }
}

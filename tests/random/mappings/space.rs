//! Chooses a launch's geometry, and writes how each thread finds its point and whether that is in range.

use super::Kernel;
use super::arrays::Coordinate;

const AXES: [&str; 3] = ["x", "y", "z"];
/// The blocks for one, two and three coordinates, the fastest first.
const BLOCKS: [&[[i128; 3]]; 3] = [
    &[[256, 1, 1], [256, 1, 1], [128, 1, 1], [64, 1, 1], [32, 1, 1], [512, 1, 1], [100, 1, 1], [33, 1, 1], [3, 1, 1]],
    &[[16, 16, 1], [16, 16, 1], [32, 8, 1], [32, 8, 1], [4, 4, 1], [8, 32, 1], [3, 5, 1], [64, 1, 1], [1, 32, 1]],
    &[[8, 8, 4], [4, 4, 4], [32, 2, 2], [3, 2, 5], [16, 1, 1]],
];

/// What comes before a kernel's work.
#[derive(Default)]
struct Opening {
    definitions: String,
    tests: Vec<String>,
    /// Loops that stride over a coordinate, and the tests that must be inside them.
    loops: String,
}

impl Kernel<'_> {
    /// Gives the kernel a point with about these extents at most, the fastest first. If the work `can_repeat`, other
    /// threads may have the same point.
    pub fn open_space(&mut self, most: &[i128], can_repeat: bool) {
        let (mut opening, block) = (Opening::default(), self.random.pick(BLOCKS[most.len() - 1]));
        let mut axes = [0, 1, 2];
        match self.random.below(8) {
            0 => self.random.shuffle(&mut axes),
            1 | 2 => axes[..most.len()].reverse(),
            _ => {}
        }
        // No block may be deeper than 64.
        let mut axes = axes.into_iter().zip(block).map(|(axis, threads)| (axis, threads.min([1024, 1024, 64][axis])));
        while let Some(left) = most.get(self.point.len()..).filter(|left| !left.is_empty()) {
            let (axis, threads) = axes.next().expect("each coordinate can have an axis");
            match (self.twist(12), left) {
                (0, &[fast, slow, ..]) => self.split_flat_index(axis, threads, [fast, slow], &mut opening),
                (1, &[fast, slow, ..]) => self.use_indices_apart(axis, threads, [fast, slow], &mut opening),
                _ => self.use_global_index(axis, threads, left[0], &mut opening),
            }
        }
        if let Some((axis, _)) = axes.next().filter(|_| block[0] * block[1] <= 128 && self.twist(3) == 0) {
            self.has_copies = can_repeat;
            let part = self.random.below(2);
            self.shape[part][axis] = "2".into();
            opening
                .tests
                .extend((!can_repeat).then(|| format!("{}.{} == 1", ["blockIdx", "threadIdx"][part], AXES[axis])));
        }
        self.write(opening);
    }

    fn write(&mut self, Opening { definitions, tests, loops }: Opening) {
        self.body += &definitions;
        match self.random.below(3) {
            _ if tests.is_empty() => {}
            0 => self.line(format!("if (!({})) return;", tests.join(" && "))),
            1 => tests.iter().for_each(|test| self.line(format!("if (!({test})) return;"))),
            _ => self.line(format!("if ({}) {{", tests.join(" && "))),
        }
        self.body += &loops;
        let (point, last) = (self.point.clone(), self.point.len() - 1);
        let unsolved = match self.twist(16) {
            0 => self.test_of_data(&point),
            1 => format!("{} % 3 != 1", point[last].text),
            2 if last > 0 => format!("{} <= {}", point[last].text, point[0].text),
            _ => return,
        };
        self.line(format!("if ({unsolved}) {{"));
    }

    fn use_global_index(&mut self, axis: usize, threads: i128, most: i128, opening: &mut Opening) {
        let (ty, letter) = (self.index, AXES[axis]);
        let has_no_test = threads <= most && self.random.one_in(8);
        let extent = match self.point.first() {
            _ if has_no_test => {
                let values = [0; 3].map(|_| threads * self.random.between(1, (most / threads).max(1)));
                self.size("extent", values, 3)
            }
            Some(other) if most >= 30 && self.random.one_in(3) => other.extent.clone(),
            _ => self.extent("extent", most),
        };
        let name = self.add_coordinate(&extent);
        let global = self.global_index(axis, threads, &extent, has_no_test);
        match self.twist(16) {
            _ if has_no_test => opening.definitions += &format!("{ty} {name} = {global};\n"),
            0 | 1 => {
                let stride = format!("blockDim.{letter} * gridDim.{letter}");
                self.shape[0][axis] = self.random.pick(&[1, 2, 5]).to_string();
                let global = format!("blockIdx.{letter} * blockDim.{letter} + threadIdx.{letter}");
                opening.loops += &format!("for ({ty} {name} = {global}; {name} < {extent}; {name} += {stride}) {{\n");
            }
            2 => {
                let shift = self.small("shift", &[0, 1, 3, 4, 40]);
                opening.definitions += &format!("{ty} {name} = {ty}({global}) - {shift};\n");
                opening.tests.push(match self.random.one_in(2) {
                    true => format!("{name} >= 0 && {name} < {extent}"),
                    false => format!("{extent} > 0 && u32({name}) < u32({extent})"),
                });
            }
            3 => {
                opening.definitions += &format!("{ty} {name} = {extent} - 1 - {ty}({global});\n");
                opening.tests.push(format!("{name} >= 0 && {name} < {extent}"));
            }
            shift => {
                let shift =
                    if shift < 6 { format!(" + {}", self.small("shift", &[0, 1, 4, 9])) } else { String::new() };
                opening.definitions += &format!("{ty} {name} = {global}{shift};\n");
                let tests = self.range_tests(&name, &extent);
                opening.tests.extend(tests);
            }
        }
    }

    /// Sets an axis's sizes, and returns a number that no other thread along it has. If `is_exact`, those numbers are
    /// the ones below `extent`.
    fn global_index(&mut self, axis: usize, threads: i128, extent: &str, is_exact: bool) -> String {
        let surplus = if is_exact { 0 } else { self.random.pick(&[0, 0, 0, 0, 0, 1, 3, -1]) };
        self.shape[0][axis] = format!("blocks_for({extent}, {threads}, {surplus})");
        self.set_threads(axis, threads);
        let [thread, block, size, count] =
            ["threadIdx", "blockIdx", "blockDim", "gridDim"].map(|name| format!("{name}.{}", AXES[axis]));
        match self.twist(16) {
            0 => format!("{thread} * {count} + {block}"),
            1 if !is_exact => format!("{block} * {} + {thread}", threads + 3),
            2 | 3 => format!("{block} * {threads} + {thread}"),
            4..=6 => format!("{}({block}) * {size} + {thread}", self.index),
            7..=9 => format!("{thread} + {size} * {block}"),
            _ => format!("{block} * {size} + {thread}"),
        }
    }

    fn range_tests(&mut self, name: &str, extent: &str) -> Vec<String> {
        let upper = match self.twist(10) {
            0 if self.index.is_signed() => format!("{name} <= {extent} - 1"),
            1 => format!("{name} + {} < {extent}", self.small("margin", &[0, 1, 4])),
            2 => format!("{name} < {extent} && {name} < {}", self.extent("limit", 60)),
            _ => format!("{name} < {extent}"),
        };
        let lower = match self.twist(16) {
            0 | 1 => format!("{name} > {}", self.small("pivot", &[-1, 0, 3, 7, 33, 70])),
            2 => format!("{name} >= {}", self.small("first", &[-2, 0, 4, 17, 64])),
            3 => format!("{name} != {}", self.random.pick(&[0, 0, 5])),
            _ => return vec![upper],
        };
        vec![lower, upper]
    }

    fn split_flat_index(&mut self, axis: usize, threads: i128, most: [i128; 2], opening: &mut Opening) {
        let (ty, flat) = (self.index, self.name("flat"));
        let [width, height] = most.map(|most| self.extent("extent", most));
        let [column, row] = [&width, &height].map(|extent| self.add_coordinate(extent));
        let global = self.global_index(axis, threads, &format!("{width} * {height}"), false);
        opening.definitions += &format!("{ty} {flat} = {global};\n");
        opening.tests.push(format!("{width} > 0 && {flat} < {width} * {height}"));
        opening.loops += &format!("{ty} {column} = {flat} % {width}, {row} = {flat} / {width};\n");
    }

    /// A block for each row, whose threads take a column each, or stride over them.
    fn use_indices_apart(&mut self, axis: usize, threads: i128, most: [i128; 2], opening: &mut Opening) {
        let (ty, letter, strides) = (self.index, AXES[axis], self.random.one_in(2));
        let [width, height] =
            [if strides { most[0] } else { threads }, most[1]].map(|most| self.extent("extent", most));
        let [column, row] = [&width, &height].map(|extent| self.add_coordinate(extent));
        self.shape[0][axis] = format!("blocks_for({height}, 1, {})", self.random.pick(&[0, 0, 2]));
        self.set_threads(axis, threads);
        opening.definitions += &format!("{ty} {row} = blockIdx.{letter}, {column} = threadIdx.{letter};\n");
        opening.tests.push(format!("{row} < {height}"));
        if strides {
            let own = format!("{ty} {column} = threadIdx.{letter}");
            opening.loops += &format!("for ({own}; {column} < {width}; {column} += blockDim.{letter}) {{\n");
        } else {
            opening.tests.push(format!("{column} < {width}"));
        }
    }

    pub fn set_threads(&mut self, axis: usize, threads: i128) {
        self.shape[1][axis] = if self.random.one_in(6) { format!("hidden({threads})") } else { threads.to_string() };
    }

    /// Adds a coordinate that is slower than those so far.
    fn add_coordinate(&mut self, extent: &str) -> String {
        let name = ["x", "y", "z"][self.point.len()];
        self.point.insert(0, Coordinate::new(name, extent));
        name.into()
    }
}

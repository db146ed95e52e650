//! The one source of chance. A seed gives the same programs on every machine.

use std::ops::RangeInclusive;

/// The programs of one suite and seed that share a file. None depends on which others are there.
pub struct Batch {
    pub suite: &'static str,
    pub seed: u64,
    pub numbers: RangeInclusive<u64>,
}

impl Batch {
    /// Each program's number, and its own source of chance.
    pub fn programs(&self) -> impl Iterator<Item = (usize, Random)> {
        let random = |number| Random::new(&format!("program {number} of {}", self.suite), self.seed);
        self.numbers.clone().map(move |number| (number as usize, random(number)))
    }

    /// C++ that runs each `program_N` in turn.
    pub fn main_function(&self) -> String {
        let calls =
            String::from_iter(self.numbers.clone().map(|number| format!("program_{number}();\nfinish({number});\n")));
        format!("int main(int count, char **arguments) {{\nread_arguments(count, arguments);\n{calls}}}\n")
    }

    /// The source of chance for what the programs share.
    pub fn shared(&self) -> Random {
        Random::new(self.suite, self.seed)
    }

    /// The choice whose turn it is. Seed 1 takes the first.
    pub fn in_turn<T: Copy>(&self, choices: &[T]) -> T {
        choices[(self.seed as usize + choices.len() - 1) % choices.len()]
    }
}

pub struct Random(u64);

impl Random {
    /// Each name has a sequence of its own for a seed.
    fn new(name: &str, seed: u64) -> Self {
        let mix = |state: u64, letter: u8| (state ^ state >> 29).wrapping_mul(0x9e3779b97f4a7c15) ^ u64::from(letter);
        Self(name.bytes().fold(seed, mix))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        self.half_word() as usize % limit
    }

    /// A number from `low` to `high`, both included.
    pub fn between(&mut self, low: i128, high: i128) -> i128 {
        low + i128::from(self.half_word() << 32 | self.half_word()) % (high - low + 1)
    }

    pub fn one_in(&mut self, count: usize) -> bool {
        self.below(count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|last| items.swap(last, self.below(last + 1)));
    }

    fn half_word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 32) ^ (self.0 >> 48)
    }
}

//! The one source of chance. A seed gives the same programs on every machine.

pub struct Random(u64);

impl Random {
    /// Each name has a sequence of its own for a seed.
    pub fn new(name: &str, seed: u64) -> Self {
        Self(name.bytes().fold(seed, |state, letter| state.wrapping_mul(31).wrapping_add(letter.into())))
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

    fn half_word(&mut self) -> u64 {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 32) ^ (self.0 >> 48)
    }
}

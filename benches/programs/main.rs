//! Times whole programs against stock clang.

fn main() {}

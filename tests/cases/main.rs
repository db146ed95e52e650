//! Builds and runs whole programs.

fn main() {}
